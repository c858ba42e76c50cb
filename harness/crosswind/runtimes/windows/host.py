"""A Windows machine behind the host interface."""

import contextlib
import ntpath
import re
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from crosswind.model.errors import DeadlineExceeded, HarnessError, NotApplicable, Unavailable
from crosswind.model.site import Guest, Machine
from crosswind.runtimes.addresses import Family
from crosswind.runtimes.controls import Controls
from crosswind.runtimes.host import DEADLINE, Completed, Dialled, Host, Process, Signal, Socket
from crosswind.runtimes.windows import text
from crosswind.runtimes.windows.channel import Agent, Field, Refused, tolerating
from crosswind.runtimes.windows.family import Identity, Sighting, ours
from crosswind.waiting.waits import ticks

#: How long after a command's deadline its transport is given up as well.
_GRACE = 30.0
#: Denied, in use, not empty: what a virus scanner or a dying process causes for a moment.
_BUSY = (5, 32, 145)
_BUSY_SECONDS = 15
_NO_SUCH_PROCESS = 1168
#: What cmd.exe gives for a program that it cannot find.
_CANNOT_RUN = 9009
_DIALLED: dict[int, Dialled] = {
    0: "connected",
    10051: "unreachable",
    10060: "silent",
    10061: "refused",
    10065: "unreachable",
}
#: Windows answers a refusal by trying again for about 2 s, and only then reports it.
_REDIALLING = 3
_UPLOAD_BYTES = 8 << 20
_ADDRESS = re.compile(r"[\d.]+")


class WindowsHost(Host):
    """It owns `home`, `scratch` and `release`, and the processes that run from them.

    `borrow` makes one, and arranges for `close` to leave the machine as it was found.
    """

    user = None
    service_user = None

    def __init__(self, name: str, agent: Agent, guest: Guest) -> None:
        self.name = name
        #: Set when it joins a fabric.
        self.address = ""
        self.agent = agent
        self.folder = folder = guest.home
        # The folder may hold other things, and nothing of its owner's will be called this.
        self.home = f"{folder}/crosswind-lab"
        self.scratch = f"{folder}/crosswind-scratch"
        self.release = f"{folder}/crosswind-release"
        #: Whether an installer may change the machine.
        self.disposable = not isinstance(guest, Machine) or guest.disposable
        #: Where Crosswind's HTCondor listens if an installed one has the usual port.
        self.spare_port = guest.condor_port
        self.controls = Controls(name)
        self.system = agent.describe()
        if not self.system.administrator:
            raise Unavailable(
                f"{agent.name}: {guest.user} is not an administrator there, and HTCondor runs as a "
                "service; add the account to the Administrators group"
            )
        #: Run by `close`, last first.
        self.undo = contextlib.ExitStack()
        self._known: set[Identity] = set()
        self._looking = threading.Lock()

    def clock_error(self) -> float:
        """The seconds by which its clock is ahead of this machine's for certain, or behind."""
        asked = time.time()
        shown = self.agent.describe().milliseconds / 1000
        return shown - min(max(shown, asked), time.time())

    def _launch(
        self, argv: Sequence[str], env: Mapping[str, str] | None, cwd: str | None
    ) -> list[Field]:
        variables = [word for pair in (env or {}).items() for word in pair]
        return [text.command_line(argv), text.native(cwd or ""), *variables]

    def run(
        self,
        argv: Sequence[str],
        *,
        deadline: float = DEADLINE,
        user: str | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
    ) -> Completed:
        if user:
            raise NotApplicable(f"{self.name}: on Windows every command runs as the SSH account")
        request = [int(deadline * 1000), *self._launch(argv, env, cwd)]
        try:
            reply = self.agent.ask("run", *request, about=argv[0], limit=deadline + _GRACE)
        except Refused as error:
            return Completed(argv, _CANNOT_RUN, "", str(error))
        late, status, *streams = reply
        if int(late):
            raise DeadlineExceeded(f"{self.name}: {argv[0]} did not finish in {deadline:g} s")
        out, err = (text.decode_output(stream, self.system.code_page) for stream in streams)
        return Completed(argv, int(status), out, err)

    def powershell(self, script: str) -> Completed:
        strictly = f"$ErrorActionPreference = 'Stop'; {script}"
        return self.run(["powershell", "-NoProfile", "-NonInteractive", "-Command", strictly])

    def spawn(self, argv: Sequence[str], *, output: str, env: Mapping[str, str]) -> int:
        request = [text.long_path(output), *self._launch(argv, env, None)]
        pid, born = map(int, self.agent.ask("spawn", *request, about=argv[0]))
        with self._looking:
            self._known.add((pid, born))
        return pid

    def read(self, path: str, offset: int = 0) -> bytes:
        return self.agent.ask("read", text.long_path(path), offset, about=path)[0]

    def write(self, path: str, data: bytes, mode: int = 0o644) -> None:
        # A file that anyone may read takes its folder's permissions, as Windows users expect.
        permissions = "" if mode & 0o004 else text.permissions(mode, folder=False)
        self.agent.ask("write", permissions, text.long_path(path), data, about=path)

    def write_many(self, files: Iterable[tuple[str, bytes]]) -> None:
        """Makes their folders too, in far fewer round trips than `write` would."""
        batch: dict[str, bytes] = {}

        def send() -> None:
            self._make(dict.fromkeys((ntpath.dirname(path) for path in batch), ""))
            pairs = [each for path, data in batch.items() for each in (text.long_path(path), data)]
            self.agent.ask("write", "", *pairs, about=f"{len(batch)} files", limit=900)
            batch.clear()

        for path, data in files:
            batch[path] = data
            if sum(map(len, batch.values())) >= _UPLOAD_BYTES:
                send()
        if batch:
            send()

    def list_folder(self, path: str) -> list[str]:
        names = self.agent.ask("list", text.long_path(f"{path}/"), about=path)
        return sorted(name.decode() for name in names)

    def exists(self, path: str) -> bool:
        """Names that differ only in case are one name."""
        folder, _, name = path.rpartition("/")
        with contextlib.suppress(FileNotFoundError):
            return name.lower() in map(str.lower, self.list_folder(folder))
        return False

    def make_folders(self, *paths: str, mode: int = 0o755, owner: str | None = None) -> None:
        self._make(dict.fromkeys(paths, text.permissions(mode, folder=True)))

    def _make(self, permissions: Mapping[str, str]) -> None:
        parents = [str(up) for path in permissions for up in PurePosixPath(path).parents[:-2]]
        wanted = sorted({**dict.fromkeys(parents, ""), **permissions}.items())
        pairs = [each for path, rights in wanted for each in (rights, text.long_path(path))]
        self.agent.ask("make-folder", *pairs, about=next(iter(permissions)))

    def remove(self, path: str) -> None:
        for waited in ticks(_BUSY_SECONDS):
            with tolerating(*_BUSY if waited < _BUSY_SECONDS else ()):
                self.agent.ask("remove", text.long_path(path), about=path, limit=300)
                return

    def plain_path(self, path: str) -> str:
        """In backslashes, ASCII and one word, as HTCondor's lists of paths and msiexec need it."""
        plain = text.native(path)
        if not text.is_plain(plain):
            plain = self.agent.ask("shorten", plain, about=path)[0].decode()
        if not text.is_plain(plain):
            raise Unavailable(
                f"{self.agent.name}: HTCondor cannot be configured with {path}, which has no 8.3 "
                "name; choose a `folder` of plain letters and digits"
            )
        return plain

    def _ours(self) -> list[Sighting]:
        everything = [Sighting.from_row(row) for row in self.agent.table("processes", 7)]
        with self._looking:
            found = ours(everything, (self.home, self.scratch, self.release), self._known)
            # An orphan keeps no trace of its family, so it is remembered while it has one.
            self._known.update(each.identity for each in found)
        return found

    def processes(self) -> list[Process]:
        return [each.process for each in self._ours()]

    def signal(self, pid: int, signal: Signal) -> None:
        if signal not in ("KILL", "STOP", "CONT"):
            raise NotApplicable(f"{self.name}: Windows has no SIG{signal}")
        target = next((each for each in self._ours() if each.process.pid == pid), None)
        if not (target and self._signal(target, signal)):
            raise ProcessLookupError(f"{self.name}: no process {pid} of Crosswind's")

    def _signal(self, target: Sighting, signal: Signal) -> bool:
        with tolerating(_NO_SUCH_PROCESS):
            self.agent.ask("signal", signal, *target.identity, about=target.process.name)
            return True
        return False

    def kill_all(self) -> None:
        """All are frozen first. A child born between a look and a kill would be nobody's."""
        frozen: set[Identity] = set()
        for _ in ticks(60):
            if not (left := self._ours()):
                return
            running = [each for each in left if each.identity not in frozen]
            for each in running:
                # One that is on its way out cannot be frozen, and need not be.
                with contextlib.suppress(Refused):
                    self._signal(each, "STOP")
                frozen.add(each.identity)
            for each in () if running else left:
                self._signal(each, "KILL")
        raise HarnessError(f"{self.name}: cannot end {', '.join(e.process.name for e in left)}")

    def sockets(self) -> list[Socket]:
        """Without those known to be another's: Windows itself listens on dozens of ports."""
        rows = self.agent.table("sockets", 4)
        pids = {0, *(process.pid for process in self.processes())}
        return [Socket(kind, at, int(port)) for kind, at, port, pid in rows if int(pid) in pids]

    def dial(self, address: str, port: int, seconds: float = 2) -> Dialled:
        number = address if _ADDRESS.fullmatch(address) else self.resolve(address)
        if number is None:
            raise HarnessError(f"{self.name}: cannot resolve {address}")
        milliseconds = int((seconds + _REDIALLING) * 1000)
        reply = self.agent.ask("dial", number, port, milliseconds, limit=seconds + _GRACE)
        if (code := int(reply[0])) not in _DIALLED:
            raise HarnessError(f"{self.name}: dialling {address}:{port}: Winsock error {code}")
        return _DIALLED[code]

    def resolve(self, name_or_address: str, family: Family | None = None) -> str | None:
        if family == "ipv6":
            return None
        operation = "resolve-address" if _ADDRESS.fullmatch(name_or_address) else "resolve-name"
        found = self.agent.ask(operation, name_or_address, about=name_or_address)
        return found[0].decode() if found else None

    def shell_command(self) -> list[str]:
        raise HarnessError(f"{self.name} is a Windows machine; log in to it with ssh")

    def close(self) -> None:
        self.undo.close()
