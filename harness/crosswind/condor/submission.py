"""One run of `condor_submit`, and the folder that its jobs share."""

import hashlib
import random
import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crosswind.condor.config import LABEL, Program
from crosswind.condor.events import JobEvent, parse_events
from crosswind.condor.instance import Instance
from crosswind.model.errors import HarnessError, ToolFailed
from crosswind.runtimes.host import Completed

#: What a file holds: text as a test indents it, bytes, or the file on this machine to copy.
Content = str | bytes | Path

_REQUIREMENTS = ("requirements", "+requirements", "my.requirements")


class BadSubmission(HarnessError):
    """The test's author made a slip, which says nothing of HTCondor."""


class Submission:
    def __init__(
        self,
        submitter: Instance,
        number: int,
        places: Sequence[Instance],
        *,
        pinned: bool,
        spool: bool = False,
    ) -> None:
        """`places` are the hosts on which its jobs may run."""
        self.submitter = submitter
        self.places = places
        self.spool = spool
        self.folder = f"{submitter.host.scratch}/submit/{number}"
        self.name = f"{submitter.name}-{number}"
        self.user: str | None = None
        #: What `condor_submit` printed on standard error.
        self.warnings = ""
        self.input_sha256 = ""
        #: Whether its jobs run `programs/job`, which leaves proof of each run.
        self.runs_usual_job = False
        #: Whether each job's standard output is in `stdout.PROC`.
        self.has_usual_output = False
        self._pinned = pinned
        self._model = places[0] if places else submitter
        self._files: Mapping[str, Content] = {}
        self._arguments = ["job.sub"]
        self._events: dict[str, list[JobEvent]] = {}
        self._events_read = 0

    def add_files(self, files: Mapping[str, Content]) -> None:
        """They will lie beside the submit file."""
        self._files = {**self._files, **files}

    def add_script(self, script: Content) -> str:
        """Returns the script's name in the folder."""
        name = f"script{self._model.dialect.suffix}"
        if isinstance(script, str) and name.endswith(".sh") and _bytes_of(script)[:2] != b"#!":
            raise BadSubmission("script: begin its text with a #! line, or give a pathlib.Path")
        self.add_files({name: script})
        return name

    def submit(
        self,
        count: int,
        program: Program,
        settings: Sequence[int],
        input_bytes: int,
        commands: Mapping[str, Any],
        user: str | None,
    ) -> list[str]:
        """Lays `commands` over the usual ones. Returns the new jobs' ids."""
        universe = {k.lower(): str(v).lower() for k, v in commands.items()}.get("universe")
        # The nodes of a parallel job share a proc, and would write over each other's files.
        index = "$(Node)" if universe == "parallel" and count == 1 else "$(Process)"
        usual = self._usual_commands(program, settings, index)
        usual["transfer_input_files"] = ", ".join(["input", *self._files])
        given = {name.lower() for name in commands}
        if self.spool or "log" in given:
            usual |= {"log": None, "dagman_log": self._second_log()}
        description = {**{k: v for k, v in usual.items() if k not in given}, **commands}
        # A job of these universes runs beside its schedd, and meets no slot to be matched with.
        for name, value in commands.items():
            if (
                self._pinned
                and universe not in ("local", "scheduler")
                and name.lower() in _REQUIREMENTS
            ):
                description[name] = self._requirements("true" if value in (None, "") else value)
        executable = next(v for name, v in description.items() if name.lower() == "executable")
        self.runs_usual_job = "/programs/job." in str(executable)
        self.has_usual_output = not given & {"output", "initialdir"}
        payload = random.Random(self.name).randbytes(input_bytes)
        self.input_sha256 = hashlib.sha256(payload).hexdigest()
        self.add_files({"input": payload})
        return self._submit(_submit_text(description, count).encode(), user)

    def submit_file(self, description: Content, user: str | None) -> list[str]:
        """Submits a test's own file. Returns the new jobs' ids."""
        self._arguments += ["-append", f"dagman_log = {self._second_log()}"]
        if self._pinned:
            joined = self._requirements("$(requirements:true)")
            self._arguments += ["-append", f"requirements = {joined}"]
        return self._submit(description, user)

    def _second_log(self) -> str:
        """For `dagman_log`, which leaves `log` to the test, and which spooling does not move."""
        return self.submitter.dialect.in_config(f"{self.folder}/events")

    def _submit(self, description: Content, user: str | None) -> list[str]:
        host = self.submitter.host
        self.user = user or host.user
        host.make_folders(self.folder, owner=self.user)
        for name, content in {**self._files, "job.sub": description}.items():
            if below := name.rpartition("/")[0]:
                host.make_folders(f"{self.folder}/{below}", owner=self.user)
            mode = 0o644 if name in ("input", "job.sub") else 0o755
            host.write(f"{self.folder}/{name}", _bytes_of(content), mode)
        done = self._condor_submit("-terse", *["-spool"] * self.spool, *self._arguments)
        self.warnings = done.stderr
        ranges = re.findall(r"(\d+)\.(\d+) - \d+\.(\d+)", done.stdout)
        if done.status != 0 or not ranges:
            self.rule_out_slip()
            raise ToolFailed(f"on {self.submitter}, {done}")
        return [f"{c}.{n}" for c, first, last in ranges for n in range(int(first), int(last) + 1)]

    def _condor_submit(self, *arguments: str, **env: str) -> Completed:
        return self.submitter.try_tool(
            "condor_submit", *arguments, user=self.user, cwd=self.folder, env=env
        )

    def rule_out_slip(self) -> None:
        """Raises `BadSubmission` if a dry run, which asks no daemon, refuses the description.

        A `condor_submit` that crashes, or refuses the usual description too, is itself at fault.
        """
        done = self._dry_run(*self._arguments)
        if _queued(done) or done.status not in (0, 1):
            return
        control = self._usual_commands(Program("job"), [])
        self.submitter.host.write(f"{self.folder}/control.sub", _submit_text(control, 1).encode())
        if _queued(self._dry_run("control.sub")):
            said = " ".join(done.stderr.split())[:600] or "it queues no job"
            raise BadSubmission(f"the test's submission is not valid; condor_submit says: {said}")

    def _dry_run(self, *arguments: str) -> Completed:
        # By default a missing input file shows only later, as a hold.
        return self._condor_submit(
            "-dry-run", "-", *arguments, _CONDOR_SUBMIT_SKIP_FILECHECKS="false"
        )

    def _requirements(self, *own: object) -> str:
        # Naming Arch keeps condor_submit from tying the job to the submit host's.
        wanted = ["Arch =!= undefined", f'OpSys == "{self._model.platform.opsys}"']
        if self._pinned:
            names = ",".join(place.name for place in self.places)
            wanted.append(f'stringListMember(TARGET.{LABEL}, "{names}")')
        return " && ".join([*(f"({each})" for each in own), *wanted])

    def _usual_commands(
        self, program: Program, settings: Sequence[int], index: str = "$(Process)"
    ) -> dict[str, Any]:
        return {
            "executable": self.submitter.install(program, self._model.dialect.suffix),
            "arguments": " ".join([f"{self.name}.{index}", *map(str, settings)]),
            "requirements": self._requirements(),
            "should_transfer_files": "YES",
            "output": f"stdout.{index}",
            "error": f"stderr.{index}",
            "log": "events",
            "request_cpus": 1,
            "request_memory": 128,
            "request_disk": 1024,
        }

    def read(self, name: str) -> bytes | None:
        """A file in the folder, or at a full path on the submit host."""
        is_full = re.match(r"/|\w:", name)
        try:
            return self.submitter.host.read(name if is_full else f"{self.folder}/{name}")
        except FileNotFoundError:
            return None

    def events(self, job: str) -> list[JobEvent]:
        try:
            fresh = self.submitter.host.read(f"{self.folder}/events", self._events_read)
        except FileNotFoundError:
            return []
        whole = max((end.end() for end in re.finditer(rb"\n\.\.\.\r?\n", fresh)), default=0)
        self._events_read += whole
        for event in parse_events(fresh[:whole].decode(errors="replace")):
            self._events.setdefault(event.job, []).append(event)
        return list(self._events.get(job, ()))


def _submit_text(commands: Mapping[str, Any], count: int) -> str:
    lines = [f"{name} = {value}\n" for name, value in commands.items() if value is not None]
    return "".join([*lines, f"queue {count}\n"])


def _bytes_of(content: Content) -> bytes:
    if isinstance(content, str):
        return textwrap.dedent(content).lstrip("\n").encode()
    return content.read_bytes() if isinstance(content, Path) else content


def _queued(dry_run: Completed) -> bool:
    return dry_run.status == 0 and "ProcId" in dry_run.stdout
