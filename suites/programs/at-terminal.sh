#!/bin/sh
# KEYS COMMAND...: runs the command with a terminal as its input, at which KEYS are typed.
# It prints the command's output, and ends a command that goes on past 100 lines.
exec python3 - "$@" <<'PYTHON'
import ctypes, itertools, os, subprocess, sys

# A namespace host has a /dev of its own, which starts without terminals, and it may lack `mount`.
if not os.path.exists("/dev/pts/ptmx"):
    os.makedirs("/dev/pts", exist_ok=True)
    assert ctypes.CDLL(None).mount(b"devpts", b"/dev/pts", b"devpts", 0, b"newinstance") == 0
    os.symlink("pts/ptmx", "/dev/ptmx.new")
    os.replace("/dev/ptmx.new", "/dev/ptmx")

keyboard, terminal = os.openpty()
os.write(keyboard, sys.argv[1].encode())
command = subprocess.Popen(
    sys.argv[2:], stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
)
lines = list(itertools.islice(command.stdout, 100))
if len(lines) == 100:
    command.kill()
sys.stdout.buffer.writelines(lines)
sys.exit(command.wait())
PYTHON
