"""Wine behind a real sshd, in namespaces that lead nowhere but to a controller's, also private.

    controller  control0 192.0.2.1 ── 192.0.2.2 control0  machine
                lab0               ── spare0

What passes here is a test of the driver. Wine is not Windows.
"""

import re
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from crosswind.model.site import Machine
from crosswind.runtimes.namespace.enclosure import Enclosure
from crosswind.runtimes.ssh.transport import SshConnection
from crosswind.system.cache import Cache, digest
from crosswind.system.programs import require, run_to_completion

from ..machines.sshd import configure_sshd
from .packages import STANDINS, standin

ADDRESS, NAME = "192.0.2.2", "runner.lab.test"
#: A space and a letter outside ASCII, so that every test meets both.
FOLDER = "C:/Cross wind é"

_WINE = "export WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=;netsh.exe,powershell.exe=n,b'"
_PRIVATE = "mount -t proc proc /proc; mount -t tmpfs run /run; mkdir -p /run/sshd /run/user/0"

_BOOT = f"""
set -e
cd "$1"
{_PRIVATE}
mkdir upper work prefix
mount -t overlay -o "lowerdir=$2,upperdir=upper,workdir=work" prefix prefix
mount --bind hosts /etc/hosts
mount --bind resolv.conf /etc/resolv.conf
ip link set lo up
{_WINE} WINEPREFIX="$1/prefix" LC_ALL=C.UTF-8
"$3" "$4" </dev/null >/dev/null &
shift 4
"$@" </dev/null >/dev/null
wineserver -p </dev/null >/dev/null
(cd prefix/drive_c; wine wineboot) </dev/null >/dev/null
echo ready
exec env --ignore-signal=CHLD cat
"""

# As on Windows, cmd.exe is the shell, and it and SFTP start in the account's profile. Wine hands
# its own stderr to every descendant, where sshd's would keep the session open.
_SHELL = f"""#!/bin/sh
{_WINE} WINEPREFIX="$(dirname "$0")/prefix" LC_ALL=C.UTF-8
cd "$WINEPREFIX/drive_c/users/root"
[ "$SSH_ORIGINAL_COMMAND" != internal-sftp ] || exec /usr/lib/openssh/sftp-server
complaints=/run/complaints.$$
wine cmd /c "$SSH_ORIGINAL_COMMAND" 2>"$complaints"
status=$?
cat "$complaints" >&2
rm "$complaints"
exit $status
"""


def _fresh_prefix() -> Path:
    version = subprocess.run([require("wine"), "--version"], capture_output=True, text=True).stdout

    def make(folder: Path) -> dict[str, str]:
        script = f"{_PRIVATE}; {_WINE}; wine wineboot --init && wineserver -k -w"
        argv = ["unshare", "--net", "--pid", "--mount", "--fork", "--kill-child", "sh", "-c"]
        run_to_completion([*argv, script], "wineboot", env={"WINEPREFIX": str(folder / "prefix")})
        # Drive Z: would be all of this machine.
        (folder / "prefix/dosdevices/z:").unlink()
        return {"wine": version}

    entry = Cache().get(f"wine-prefix-{digest(version)[:12]}", make, needs=["prefix/system.reg"])
    return entry.folder / "prefix"


class WineMachine:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        sshd, self.account = configure_sshd(folder)
        (folder / "shell").write_text(_SHELL)
        (folder / "shell").chmod(0o755)
        with (folder / "sshd_config").open("a") as config:
            config.write(f"ForceCommand {folder}/shell\n")
        (folder / "hosts").write_text(f"127.0.0.1 localhost\n{ADDRESS} {NAME}\n")
        (folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        with ExitStack() as undo:
            obeyer = [sys.executable, str(STANDINS / "network_commands.py")]
            boot = ["sh", "-c", _BOOT, "boot", str(folder), str(_fresh_prefix()), *obeyer, *sshd]
            self.machine = Enclosure("Wine", ["mount"], boot)
            undo.callback(self.machine.close)
            self.controller = Enclosure("the controller", [], ["sh", "-c", "echo; cat"])
            undo.callback(self.controller.close)
            self._wire()
            self.close = undo.pop_all().close

    def _wire(self) -> None:
        there = f"netns {self.machine.pid}"
        self.controller.ip(
            [
                f"link add control0 type veth peer name control0 {there}",
                f"link add lab0 type veth peer name spare0 {there}",
                "address add 192.0.2.1/24 dev control0",
                "link set control0 up",
                "link set lab0 up",
                "link set lo up",
            ]
        )
        self.machine.ip(
            [f"address add {ADDRESS}/24 dev control0", "link set control0 up", "link set spare0 up"]
        )

    def described(self, **settings: object) -> Machine:
        link = {"interface": "lab0", "machine_interface": "spare0"}
        place = {"address": ADDRESS, "platform": "windows-x86_64", "folder": FOLDER, "link": link}
        return Machine.model_validate({**self.account.model_dump(), **place, **settings})

    def write_site(self, *lines: str) -> Path:
        (self.folder / "site.toml").write_text(
            f'schema = 1\n[machines.runner]\nplatform = "windows-x86_64"\naddress = "{ADDRESS}"\n'
            f'user = "{self.account.user}"\nkey = "user"\nhost_key = "{self.account.host_key}"\n'
            f'folder = "{FOLDER}"\nlink = {{ interface = "lab0", machine_interface = "spare0" }}\n'
            + "\n".join(lines)
        )
        return self.folder / "site.toml"

    def command(self, *arguments: object) -> list[str]:
        """Runs `crosswind` on the controller."""
        program = Path(sys.executable).with_name("crosswind")
        return [*self.controller.enter("net"), *map(str, (program, *arguments))]

    def crosswind(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        argv = self.command(*arguments)
        return subprocess.run(argv, capture_output=True, text=True, timeout=900, cwd=self.folder)

    def replace_network_commands(self) -> None:
        """Wine's own do nothing, and report success."""
        for path in ("netsh.exe", "WindowsPowerShell/v1.0/powershell.exe"):
            program = standin("relay", "-lws2_32").read_bytes()
            self.on_disk(f"C:/windows/system32/{path}").write_bytes(program)

    def state(self) -> dict[str, object]:
        """What has to be the same after a run as before it."""
        ip = [*self.machine.enter("net"), require("ip"), "-4"]
        return {
            "addresses": re.findall(rb"inet \S+", subprocess.check_output([*ip, "address"])),
            "routes": subprocess.check_output([*ip, "route"]).replace(b"linkdown", b"").split(),
            "resolver": (self.folder / "resolv.conf").read_text(),
            "firewall rule": (self.folder / "firewall").exists(),
            "drive": sorted(each.name for each in self.on_disk("C:").iterdir()),
            "folder": sorted(each.name for each in self.on_disk(FOLDER).glob("*")),
            "profile": sorted(each.name for each in self.on_disk("C:/users/root").iterdir()),
            "programs": sorted(each for each in self.running() if "cros" in each.lower()[:12]),
        }

    def on_disk(self, path: str) -> Path:
        """A Windows path as Linux sees it, for checking an effect without the driver."""
        drive = f"/proc/{self.machine.pid}/root{self.folder}/prefix/drive_c"
        return Path(drive + path.removeprefix("C:"))

    def running(self) -> list[str]:
        """Command lines as Linux sees them, likewise."""
        found = []
        for process in Path(f"/proc/{self.machine.pid}/root/proc").glob("[0-9]*"):
            try:
                found.append((process / "cmdline").read_text().replace("\0", " ").strip())
            except OSError:
                continue
        return found

    def connect(self) -> SshConnection:
        dial = partial(self.controller.dial, ADDRESS, 22)
        return SshConnection("runner", ADDRESS, self.account, dial=dial)
