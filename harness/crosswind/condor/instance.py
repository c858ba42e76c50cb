"""One host's HTCondor: its configuration, its tools and the life of its master."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crosswind.condor import config, health, sanitizers
from crosswind.condor.config import Knobs, Program
from crosswind.condor.dialect import Dialect
from crosswind.condor.logs import LogLine, Logs
from crosswind.condor.redaction import note_secrets
from crosswind.condor.stacks import Stacks
from crosswind.condor.transitions import Transition, parse_transitions
from crosswind.model.errors import (
    DeadlineExceeded,
    HarnessError,
    NotApplicable,
    ToolFailed,
    ToolHung,
)
from crosswind.model.failures import Failure
from crosswind.model.placement import Placement
from crosswind.runtimes.host import Completed, Process
from crosswind.waiting.matchers import EMPTY, NOT_EMPTY
from crosswind.waiting.waits import PATIENCE, eventually, stretched

#: The status with which a POSIX host answers for a program that it cannot find.
_NOT_FOUND = 127


class Instance:
    def __init__(self, placement: Placement, dialect: Dialect, programs: Sequence[Path]) -> None:
        """`programs` are the folders in which a `Program` is looked for."""
        self.placement = placement
        self.name = placement.name
        self.fqdn = placement.fqdn
        self.platform = placement.platform
        self.dialect = dialect
        self.host = dialect.host
        self.version = dialect.build.version
        self.logs = Logs(self.host)
        self.stacks = Stacks(self.host, dialect.build, self.logs.folder)
        #: Whether the master ought to be running.
        self.started = False
        self._programs = programs
        self._installed: dict[str, str] = {}
        self._lab_knobs: Knobs = {}
        self._security_knobs: Knobs = {}
        #: What the topology and the test have set.
        self.own_knobs: dict[str, Any] = dict(placement.config)
        self._planned: set[str | int] = set()

    def __repr__(self) -> str:
        return self.name

    @property
    def address(self) -> str:
        return self.host.address

    def prepare(self, lab_knobs: Knobs, site_config: str = "") -> None:
        self.dialect.prepare()
        root = {**self.dialect.knobs(), "LOCAL_CONFIG_DIR": "$(LOCAL_DIR)/config.d"}
        root["REQUIRE_LOCAL_CONFIG_FILE"] = False
        self.host.write(self.dialect.config_file, config.render(root, self.install).encode())
        if site_config:
            self.host.write(f"{self.host.home}/config.d/50-site", site_config.encode())
        self.host.write(f"{self.host.home}/config.d/99-log-format", config.KEEP_LOG_FORMAT.encode())
        self._lab_knobs = lab_knobs
        self.configure()

    def secure(self, knobs: Knobs) -> None:
        """Lays what a method of authentication needs over the lab's own settings."""
        self._security_knobs = knobs
        self.configure()

    def configure(self, **knobs: Any) -> None:
        """Adds to the test's configuration layer. Running daemons are not told."""
        self.own_knobs.update(knobs)
        note_secrets(self.own_knobs)
        ours = config.without_defaults({**self._lab_knobs, **self._security_knobs}, self.own_knobs)
        for name, layer in (("10-crosswind", ours), ("90-test", self.own_knobs)):
            text = config.render(layer, lambda each: self.dialect.in_config(self.install(each)))
            self.host.write(f"{self.host.home}/config.d/{name}", text.encode())

    def reconfig(self, **knobs: Any) -> None:
        """Configures, and runs `condor_reconfig`. Daemons act on it a moment later."""
        self.configure(**knobs)
        self.tool("condor_reconfig")

    def knob(self, name: str) -> str | None:
        """The value in the host's configuration files."""
        done = self.try_tool("condor_config_val", name)
        return done.stdout.strip() if done.status == 0 else None

    def install(self, program: Program, suffix: str = "") -> str:
        """Copies a program to the host, and returns its path there."""
        file = f"{program.name}{suffix or self.dialect.suffix}"
        if file not in self._installed:
            found = [path for folder in self._programs for path in folder.glob(f"{program.name}.*")]
            if not found:
                raise HarnessError(f"no program {file} in {', '.join(map(str, self._programs))}")
            if not (fitting := [path for path in found if path.name == file]):
                raise NotApplicable(f"the program {program.name} has no {Path(file).suffix} form")
            path = f"{self.host.scratch}/programs/{file}"
            self.host.write(path, fitting[0].read_bytes(), 0o755)
            self._installed[file] = path
        return self._installed[file]

    def try_tool(
        self,
        name: str,
        *arguments: object,
        user: str | None = None,
        deadline: float = PATIENCE,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
    ) -> Completed:
        """Runs one of HTCondor's tools, as the administrator unless `user` is given."""
        argv = [self.dialect.tool(name), *map(str, arguments)]
        variables = {**self.dialect.environment, **(env or {})}
        limit = stretched(deadline)
        try:
            done = self.host.run(argv, deadline=limit, user=user, env=variables, cwd=cwd)
        except DeadlineExceeded:
            text = f"{name} on {self} did not finish in {deadline:g} s"
            raise ToolHung(text, host=self.name, what=name) from None
        if done.status == _NOT_FOUND and not self.host.exists(argv[0]):
            raise HarnessError(f"the test names a tool that {self} does not have: {argv[0]}")
        return done

    def tool(self, name: str, *arguments: object, **options: Any) -> str:
        """The output of a tool that has to succeed. `options` are those of `try_tool`."""
        done = self.try_tool(name, *arguments, **options)
        if done.status != 0:
            raise ToolFailed(f"on {self}, {done}", host=self.name, what=name, seen=done.stderr)
        return done.stdout

    def start(self) -> None:
        """Starts the master, without waiting for any daemon."""
        self.started = True
        self.dialect.start()

    def stop(self, *, fast: bool = True, within: float = PATIENCE) -> None:
        """Stops the master as the system would, and waits until no daemon is left."""
        self.started = False
        self.dialect.request_stop(fast=fast)
        eventually(self.daemons, EMPTY, within=within, what=f"daemons of {self} after a stop")

    def daemons(self) -> list[str]:
        """The HTCondor programs that run here, such as "master" and "starter"."""
        names = [process.name for process in self.host.processes()]
        return sorted(n.removeprefix("condor_") for n in names if n.startswith("condor_"))

    def processes(self, daemon: str) -> list[Process]:
        """A daemon's processes, without the copies that it forks of itself."""
        found = {p.pid: p for p in self.host.processes() if p.name == f"condor_{daemon}"}
        return [process for process in found.values() if process.parent not in found]

    def process(self, daemon: str) -> Process:
        """Waits for the daemon to have a process."""
        what = f"{daemon} processes on {self}"
        return eventually(lambda: self.processes(daemon), NOT_EMPTY, what=what)[0]

    def log(self, daemon: str, pattern: str = "") -> list[LogLine]:
        """The lines in which the regular expression is found."""
        return self.logs.matching(daemon, pattern)

    def wait_for_log(self, daemon: str, pattern: str, *, within: float = PATIENCE) -> LogLine:
        __tracebackhide__ = True
        what = f"lines with /{pattern}/ in the {daemon}'s log on {self}"
        return eventually(lambda: self.log(daemon, pattern), within=within, what=what)[0]

    def transitions(self) -> list[Transition]:
        return parse_transitions(self.log("startd", "Changing "))

    def expect_exit(self, *daemons: str | int) -> None:
        """Excuses from the health scan every exit of a named daemon, or that of one pid.

        A pid is not excused a segmentation fault or a bus error.
        """
        self._planned.update(daemons)

    def failures(self) -> list[Failure]:
        """Unplanned exits, crashes, sanitizers' reports and illegal slot transitions so far."""
        logs = {name: self.logs.text(name) for name in self.logs.names()}
        files = self.sanitizer_files().items()
        reports = [each for name, text in files for each in sanitizers.parse_reports(name, text)]
        found = health.sanitizer_failures(self.name, reports, self.stacks.symbolised)
        explained = self._planned | {each.pid for each in reports if each.fatal}
        found += health.deaths(self.name, logs, explained, self.stacks.of_process)
        found += health.illegal_transitions(self.name, self.transitions())
        if self.started and "master" not in self._planned and not self.processes("master"):
            said = self.last_words()
            text = f"{self}: the master is gone: {said}"
            found.append(Failure("exit", text, self.name, "master", seen=said))
        return list(dict.fromkeys(found))

    def sanitizer_files(self) -> dict[str, str]:
        """The text of each file that a sanitizer has written, by name."""
        folder = self.host.scratch
        names = filter(sanitizers.REPORT_FILE.match, self.host.list_folder(folder))
        return {name: self.host.read(f"{folder}/{name}").decode(errors="replace") for name in names}

    def problems(self) -> list[str]:
        """The same as `failures`, in words."""
        return [each.text for each in self.failures()]

    def last_words(self) -> str:
        lines = [line.text for line in self.log("master")[-2:]]
        return " ".join([*lines, *self.logs.text("master.out").split()[-60:]]) or "it said nothing"
