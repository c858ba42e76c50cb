"""Tries each operation of the Windows driver on a machine, and looks for its effect."""

import contextlib
import random
from collections.abc import Callable, Iterator

from crosswind.model import shipped
from crosswind.model.errors import DeadlineExceeded, HarnessError, Violation
from crosswind.runtimes.host import Process
from crosswind.runtimes.windows.channel import build_probe
from crosswind.runtimes.windows.host import WindowsHost
from crosswind.runtimes.windows.release import OWN_SERVICE
from crosswind.runtimes.windows.service import Service
from crosswind.system.cache import Cache
from crosswind.waiting.waits import eventually

#: Logs of all hosts are merged by time.
_MAX_SKEW = 2.0
_PATIENCE = 20
PORT = 19619


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise HarnessError(f"{what}: wanted {wanted!r:.200}, but found {found!r:.200}")


class Trials:
    def __init__(self, host: WindowsHost, cache: Cache) -> None:
        self._host = host
        self._folder = f"{host.scratch}/a folder żółć"
        self._probe = f"{host.scratch}/programs/probe.exe"
        self._program = build_probe(cache)

    def all(self) -> dict[str, Callable[[], str | None]]:
        """The first puts in place what the others use."""
        return {
            "files": self._files,
            "clock": self._clock,
            "commands": self._commands,
            "deadlines": self._deadlines,
            "batch job": self._job,
            "processes": self._processes,
            "CPU use": self._processor_time,
            "sockets": self._sockets,
            "service": self._service,
            "hung service": self._hung_service,
        }

    def _files(self) -> None:
        host, path = self._host, f"{self._folder}/it's a log"
        host.make_folders(self._folder, f"{host.scratch}/programs", f"{host.scratch}/jobs")
        host.write(self._probe, self._program.read_bytes())
        data = b"one\r\ntwo\n\x1a" + random.Random(0).randbytes(300_000)
        host.write(path, data, 0o600)
        expect("the file from its fifth byte is the same", host.read(path, 5) == data[5:], True)
        expect("the folder", host.list_folder(self._folder), ["it's a log"])
        host.remove(path)
        expect("the folder", host.list_folder(self._folder), [])

    def _clock(self) -> str:
        if (skew := abs(self._host.clock_error())) > _MAX_SKEW:
            raise HarnessError(f"{skew:.0f} s from this machine's; give both one time server")
        return f"within {_MAX_SKEW:g} s of this machine's"

    def _commands(self) -> None:
        host, probe = self._host, self._probe
        words = ["two  words", "", 'a "quote"', "%PATH% &|<>^!", "a\\", "żółć 鷲", "x" * 9000]
        expect("arguments", host.check(probe, "echo", *words).splitlines(), words)
        done = host.run([probe, "complain", "0xC0000005"])
        ending = (done.status, done.stdout, done.stderr)
        expect("status and streams", ending, (0xC0000005, "out\n", "err\n"))
        expect("a variable", host.run([probe, "getenv", "V"], env={"V": "a é"}).stdout, "a é\n")
        there = host.run([probe, "pwd"], cwd=self._folder).stdout
        expect("the folder", there.strip().replace("\\", "/").lower(), self._folder.lower())

    def _deadlines(self) -> None:
        with contextlib.suppress(DeadlineExceeded):
            raise HarnessError(str(self._host.run([self._probe, "sleep", "300"], deadline=1)))
        left = [each.command for each in self._host.processes() if each.name == "probe"]
        expect("what outlived its deadline", left, [])

    def _job(self) -> None:
        host, script = self._host, f"{self._folder}/a job.bat"
        host.write(script, (shipped.SUITES / "programs/job.bat").read_bytes())
        host.write(f"{self._folder}/input", b"\0\x1a\r\n")
        argv = [script, "key", "1", "7", "0"]
        done = host.run(argv, env={"CROSSWIND_SCRATCH": host.scratch}, cwd=self._folder)
        expect("its ending", (done.status, done.stdout.split()[-1:]), (7, ["finished=key"]))
        expect("its output file", host.read(f"{self._folder}/output.key"), b"\0\x1a\r\n")
        beats = [f"{host.scratch}/jobs/{name}" for name in host.list_folder(f"{host.scratch}/jobs")]
        expect("its heartbeat", [host.read(path).split()[2:] for path in beats], [[b"end"]])

    @contextlib.contextmanager
    def _running(self, *arguments: str) -> Iterator[Callable[[], Process]]:
        pid = self._host.spawn([self._probe, *arguments], output=f"{self._folder}/out", env={})

        def process() -> Process:
            if found := [each for each in self._host.processes() if each.pid == pid]:
                return found[0]
            raise HarnessError("a program did not outlive the SSH session that started it")

        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                self._host.signal(pid, "KILL")

    def _processes(self) -> None:
        with self._running("sleep", "300") as process:
            pid = process().pid
            expect("its command line", process().command.split()[-2:], ["sleep", "300"])
            self._host.signal(pid, "STOP")
            expect("frozen", process().stopped, True)
            self._host.signal(pid, "CONT")
            expect("frozen", process().stopped, False)
        expect("alive after a kill", pid in [each.pid for each in self._host.processes()], False)

    def _processor_time(self) -> None:
        with self._running("sleep", "300") as idle, self._running("spin") as busy:
            eventually(
                lambda: busy().cpu_seconds > idle().cpu_seconds + 0.2,
                True,
                within=_PATIENCE,
                what="a busy program has used more CPU than an idle one",
            )

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        def port_is_listed() -> bool:
            return PORT in [each.port for each in self._host.sockets()]

        with self._running("listen", str(PORT)):
            eventually(port_is_listed, True, within=_PATIENCE)
            yield

    def _sockets(self) -> None:
        expect("a closed port", self._host.dial("127.0.0.1", PORT), "refused")
        with self.listening():
            expect("an open port", self._host.dial("127.0.0.1", PORT), "connected")

    @contextlib.contextmanager
    def _serving(self, *arguments: str) -> Iterator[Service]:
        service = Service(self._host.agent, OWN_SERVICE)
        service.create(self._probe, "service", *arguments)
        try:
            service.start()
            yield service
        finally:
            self._host.kill_all()
            service.delete()

    def _service(self) -> None:
        with self._serving() as service:
            service.stop(within=_PATIENCE)

    def _hung_service(self) -> str:
        with self._serving("hang") as service:
            try:
                service.stop(within=2)
            except Violation:
                expect("its state", service.state(), "STOP_PENDING")
                return "noticed, and ended"
        raise HarnessError("a service that never stops was taken to have stopped")
