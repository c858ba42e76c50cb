"""The agent: runs as root on an attached Linux machine, for as long as one lab uses it.

It holds the lease, owns the host's namespaces and carries the tunnel. However its SSH session
ends, it then removes what the lab put on the machine. It is sent as text, and has to run on the
Python 3.6 of an old distribution with nothing but the standard library.

Each way, the session carries messages: one byte for the kind, two for the length, the payload.
"""

import ctypes
import fcntl
import json
import os
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

HEADER = struct.Struct("!cH")
#: An Ethernet frame; a sign of life; JSON; and, to Crosswind only, the text of a failure.
FRAME, BEAT, WORD, FAILURE = b"F", b"B", b"W", b"E"

#: An abstract socket is freed when its owner dies, and leaves no file behind.
_LEASE = "\0crosswind-lease"
_BUILDS = "crosswind-builds"
NEEDS = ("unshare", "nsenter", "setarch", "pivot_root", "mount", "ip", "tar", "gzip")


class Failure(Exception):
    pass


def pack(kind: bytes, payload: bytes = b"") -> bytes:
    return HEADER.pack(kind, len(payload)) + payload


def send(kind: bytes, payload: bytes) -> None:
    sys.stdout.buffer.write(pack(kind, payload))
    sys.stdout.buffer.flush()


def say(**facts: Any) -> None:
    send(WORD, json.dumps(facts).encode())


def receive(patience: float) -> "tuple[bytes, bytes]":
    def take(count: int) -> bytes:
        data = b""
        while len(data) < count:
            more = os.read(0, count - len(data)) if select.select([0], [], [], patience)[0] else b""
            if not more:
                raise EOFError
            data += more
        return data

    kind, length = HEADER.unpack(take(HEADER.size))
    return kind, take(length)


def take_lease(holder: str) -> "str | None":
    """Returns who has it, if that is someone else."""
    lease = socket.socket(socket.AF_UNIX)
    try:
        lease.bind(_LEASE)
    except OSError:
        lease.settimeout(5)
        try:
            lease.connect(_LEASE)
            return lease.recv(200).decode(errors="replace") or "another run"
        except OSError:
            return "another run"
    lease.listen(8)

    def answer() -> None:
        while True:
            with lease.accept()[0] as asker:
                try:
                    asker.sendall(holder.encode())
                except OSError:
                    continue

    threading.Thread(target=answer, daemon=True).start()
    return None


class Footprint:
    """All that one lab changes on the machine."""

    def __init__(self, order: Any) -> None:
        self._order = order
        self._builds = Path(order["folder"], _BUILDS)
        self._root = self._builds / order["build"]
        self._draft = self._root.with_suffix(".part")
        absent = [each for each in self._builds.parents if not os.path.lexists(each)]
        self._made = [self._builds, *absent]
        self._ours = False
        self._host: Any = None

    def make_room(self) -> None:
        """Says where to unpack the build, unless an earlier lab kept it."""
        for folder, mode in ((self._builds.parent, 0o755), (self._builds, 0o700)):
            folder.mkdir(mode, parents=True, exist_ok=True)
            if folder.lstat().st_uid != 0:
                raise Failure(f"{folder} does not belong to root; name another `folder`")
        self._ours = True
        self._remove_builds(sparing=self._root)
        if self._root.exists():
            say(unpack_in=None)
        else:
            self._draft.mkdir()
            say(unpack_in=str(self._draft))

    def _remove_builds(self, sparing: object) -> None:
        for build in self._builds.iterdir():
            if build != sparing:
                shutil.rmtree(build)

    def start_host(self) -> int:
        if self._draft.exists():
            self._draft.rename(self._root)
        marked = ["env", "-i", self._order["mark"], "PATH=" + os.environ["PATH"]]
        enclosed = ["unshare", "--net", "--pid", "--mount", "--uts", "--ipc", "--fork"]
        boot = ["sh", "-c", self._order["boot"], "boot", str(self._root), self._order["name"]]
        self._host = subprocess.Popen(
            [*marked, *enclosed, *boot],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        pid, said = self._host.stdout.readline(), self._host.stdout.readline()
        if said != b"ready\n":
            self._host.stdin.close()
            words = (pid + said + self._host.stdout.read()).decode(errors="replace").split()
            raise Failure("the host did not start: " + " ".join(words))
        return int(pid)

    def leave(self) -> None:
        if self._host:
            # The host's PID 1 reads this pipe, and everything in the host ends with it.
            self._host.stdin.close()
            self._host.wait()
        if self._ours:
            self._remove_builds(sparing=self._order["keep"] and self._root)
            for folder in self._made:
                if not any(folder.iterdir()):
                    folder.rmdir()


def plug_into_link(interface: str, pid: int) -> None:
    """A second card on the same wire leaves the machine's own as it is."""

    def ip(*arguments: str) -> bytes:
        try:
            return subprocess.check_output(["ip", *arguments], stderr=subprocess.STDOUT)
        except subprocess.CalledProcessError as error:
            said = error.output.decode(errors="replace").strip()
            raise Failure(said + " Check `link.machine_interface`") from None

    if not ip("link", "show", "up", "dev", interface):
        raise Failure(f"{interface} is down; run `ip link set {interface} up` there")
    ip("link", "add", "link", interface, "name", "eth0", "netns", str(pid), "type", "macvlan")


def open_tunnel(pid: int) -> int:
    with Path(f"/proc/{pid}/ns/net").open() as namespace:
        if ctypes.CDLL(None).setns(namespace.fileno(), 0) != 0:
            raise Failure("cannot enter the host's network")
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, 0x400454CA, struct.pack("16sH22x", b"eth0", 0x1002))  # TUNSETIFF, a bare tap
    return tap


def forward_frames(tap: int) -> None:
    try:
        while True:
            os.write(1, pack(FRAME, os.read(tap, 0xFFFF)))
    except OSError:
        return


def serve(order: Any, footprint: Footprint) -> None:
    for program in NEEDS:
        if not shutil.which(program):
            raise Failure(program + " is not installed there; install it")
    footprint.make_room()
    while receive(order["patience"])[0] != WORD:
        pass
    pid = footprint.start_host()
    if order["link"]:
        plug_into_link(order["link"], pid)
    tap = None if order["link"] else open_tunnel(pid)
    say(pid=pid)
    if tap:
        threading.Thread(target=forward_frames, args=[tap], daemon=True).start()
    while True:
        kind, payload = receive(order["patience"])
        try:
            if tap and kind == FRAME:
                os.write(tap, payload)
        except OSError:
            continue  # The host's interface is down, so the frame is lost.


def main() -> None:
    order = json.loads(sys.argv[1])
    os.umask(0o022)
    # Only the end of input ends it, so that no signal can cut the clearing up short.
    for ending in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(ending, lambda *_: os.dup2(os.open(os.devnull, os.O_RDONLY), 0))
    holder = take_lease(order["holder"])
    say(leased_to=holder)
    if holder is None:
        footprint = Footprint(order)
        try:
            serve(order, footprint)
        except EOFError:
            pass
        except (Failure, OSError) as error:
            send(FAILURE, str(error).encode()[:2000])
        finally:
            footprint.leave()


if __name__ == "__main__":
    main()
