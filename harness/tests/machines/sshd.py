"""A real sshd of a test's own, with keys that exist for that test only."""

import getpass
import socket
import subprocess
from pathlib import Path

from crosswind.model.site import Account
from crosswind.system.programs import require


def make_key(path: Path, kind: str = "ed25519", passphrase: str = "") -> str:
    """Returns the public half."""
    argv = [require("ssh-keygen", "openssh-client"), "-q", "-t", kind, "-N", passphrase, "-f", path]
    subprocess.run(argv, check=True)
    return path.with_suffix(".pub").read_text().strip()


def configure_sshd(folder: Path) -> tuple[list[str], Account]:
    """The argv of a server, and the account that it lets in."""
    sshd = require("sshd", "openssh-server")
    Path("/run/sshd").mkdir(exist_ok=True)
    host_key = make_key(folder / "host")
    make_key(folder / "user")
    (folder / "sshd_config").write_text(
        f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nStrictModes no\n"
        "PasswordAuthentication no\nPidFile none\nSubsystem sftp internal-sftp\n"
    )
    account = Account(user=getpass.getuser(), key=folder / "user", host_key=host_key)
    return [sshd, "-f", str(folder / "sshd_config"), "-E", str(folder / "sshd.log")], account


class InetdServer:
    """Starts an sshd for each connection, on a socket pair, so that it listens on no port."""

    def __init__(self, folder: Path) -> None:
        self._argv, self.account = configure_sshd(folder)
        self._processes: list[subprocess.Popen[bytes]] = []
        self.wires: list[socket.socket] = []

    def dial(self, limit: float) -> socket.socket:
        ours, theirs = socket.socketpair()
        self._processes.append(subprocess.Popen([*self._argv, "-i"], stdin=theirs, stdout=theirs))
        self.wires.append(theirs)
        return ours

    def cut(self) -> None:
        self.wires[-1].shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        for wire, process in zip(self.wires, self._processes, strict=True):
            wire.close()
            process.kill()
            process.wait()
