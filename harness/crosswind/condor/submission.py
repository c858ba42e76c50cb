"""One run of `condor_submit`, and the folder that its jobs share."""

import hashlib
import random
import re
from collections.abc import Mapping, Sequence
from typing import Any

from crosswind.condor.config import LABEL, Program
from crosswind.condor.events import JobEvent, parse_events
from crosswind.condor.instance import Instance
from crosswind.model.errors import ToolFailed


class Submission:
    def __init__(
        self, submitter: Instance, number: int, places: Sequence[Instance], *, pinned: bool
    ) -> None:
        """`places` are the hosts on which its jobs may run."""
        self.submitter = submitter
        self.places = places
        self.folder = f"{submitter.host.scratch}/submit/{number}"
        self.name = f"{submitter.name}-{number}"
        self.user: str | None = None
        #: What `condor_submit` printed on standard error.
        self.warnings = ""
        self.input_sha256 = ""
        self._pinned = pinned
        self._events: dict[str, list[JobEvent]] = {}
        self._events_read = 0

    def submit(
        self,
        count: int,
        program: Program,
        settings: Sequence[int],
        input_bytes: int,
        commands: Mapping[str, Any],
        user: str | None,
    ) -> list[str]:
        """Returns the new jobs' ids."""
        host = self.submitter.host
        self.user = user or host.user
        payload = random.Random(self.name).randbytes(input_bytes)
        self.input_sha256 = hashlib.sha256(payload).hexdigest()
        description = {**self._usual_commands(program, settings), **commands}
        lines = [f"{name} = {value}\n" for name, value in description.items() if value is not None]
        host.make_folders(self.folder, owner=self.user)
        host.write(f"{self.folder}/input", payload)
        host.write(f"{self.folder}/job.sub", "".join([*lines, f"queue {count}\n"]).encode())
        done = self.submitter.try_tool(
            "condor_submit", "-terse", "job.sub", user=self.user, cwd=self.folder
        )
        self.warnings = done.stderr
        if done.status != 0 or not (first := re.search(r"(\d+)\.0 - ", done.stdout)):
            raise ToolFailed(f"on {self.submitter}, {done}")
        return [f"{first[1]}.{proc}" for proc in range(count)]

    def _usual_commands(self, program: Program, settings: Sequence[int]) -> dict[str, Any]:
        model = self.places[0] if self.places else self.submitter
        # Naming Arch keeps condor_submit from tying the job to the submit host's.
        wanted = ["Arch =!= undefined", f'OpSys == "{model.platform.opsys}"']
        if self._pinned:
            names = ",".join(place.name for place in self.places)
            wanted.append(f'stringListMember(TARGET.{LABEL}, "{names}")')
        return {
            "executable": self.submitter.install(program, model.dialect.suffix),
            "arguments": " ".join([f"{self.name}.$(Process)", *map(str, settings)]),
            "requirements": " && ".join(wanted),
            "should_transfer_files": "YES",
            "transfer_input_files": "input",
            "output": "stdout.$(Process)",
            "error": "stderr.$(Process)",
            "log": "events",
            "request_cpus": 1,
            "request_memory": 128,
            "request_disk": 1024,
        }

    def read(self, name: str) -> bytes | None:
        try:
            return self.submitter.host.read(f"{self.folder}/{name}")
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
