"""A host of a lab, as a test sees it: the ads that it publishes and the jobs that it submits."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from crosswind.condor.ads import Ad, parse_ads
from crosswind.condor.config import LABEL, Program
from crosswind.condor.dialect import Dialect
from crosswind.condor.instance import Instance
from crosswind.condor.jobs import Job
from crosswind.condor.logs import Logs
from crosswind.condor.restarts import Restart, parse_restarts
from crosswind.condor.stacks import Stacks
from crosswind.condor.submission import Content, Submission
from crosswind.model.errors import HarnessError
from crosswind.model.placement import Placement
from crosswind.runtimes.addresses import Family, family_of, only, with_port
from crosswind.runtimes.host import Dialled
from crosswind.waiting.waits import PATIENCE

COLLECTOR_PORT = 9618
JOB = Program("job")


class Node(Instance):
    def __init__(self, placement: Placement, dialect: Dialect, programs: Sequence[Path]) -> None:
        super().__init__(placement, dialect, programs)
        #: Every host of the lab, this one included.
        self.peers: Sequence[Node] = [self]
        self.jobs: list[Job] = []
        self._submissions = itertools.count(1)

    @property
    def manager(self) -> "Node":
        """The first manager of this host's pool."""
        pool = [node for node in self.peers if node.placement.pool == self.placement.pool]
        return next(node for node in pool if "manager" in node.placement.roles)

    def replace_build(self, placement: Placement, dialect: Dialect) -> None:
        """For `Lab.move`. Jobs and faults that refer to this node stay valid."""
        self.placement, self.dialect = placement, dialect
        self.host, self.version = dialect.host, dialect.build.version
        self.logs = Logs(self.host)
        self.stacks = Stacks(self.host, dialect.build, self.logs.folder)

    def restarts(self, program: str) -> list[Restart]:
        """Each time that the master set out to start again a program such as "startd"."""
        return [each for each in parse_restarts(self.log("master")) if program in each.program]

    def query(self, tool: str, *arguments: object, deadline: float = PATIENCE) -> list[Ad]:
        """The ads that a tool prints when it is run here with `-json`."""
        return parse_ads(self.tool(tool, *arguments, "-json", deadline=deadline))

    def status(self, *arguments: object, deadline: float = PATIENCE) -> list[Ad]:
        """What this manager's own collector holds. The query crosses no link and needs no DNS."""
        named = "-pool" in arguments or "manager" not in self.placement.roles
        pool = [] if named else ["-pool", self._collector_address()]
        return self.query("condor_status", *pool, *arguments, deadline=deadline)

    def _collector_address(self) -> str:
        return next(iter(self.address_file("collector")), self.address)

    def address_file(self, daemon: str) -> list[str]:
        """Its lines, or none while the daemon has no such file."""
        path = f"{self.host.home}/{'spool' if daemon == 'schedd' else 'log'}/.{daemon}_address"
        try:
            return self.host.read(path).decode(errors="replace").splitlines()
        except FileNotFoundError:
            return []

    def ads(self, kind: str, *, at: "Node | None" = None) -> list[Ad]:
        """This host's "master", "startd" or "schedd" ads, in its own collector or that `at`."""
        mine = f'{LABEL} == "{self.name}"'
        selector = [] if kind == "startd" else [f"-{kind}"]
        return (at or self.manager).status(*selector, "-constraint", mine)

    def slots(self) -> list[Ad]:
        """This host's slot ads, as its pool's collector has them."""
        return sorted(self.ads("startd"), key=lambda ad: str(ad.get("Name")))

    def direct_slots(self, *, deadline: float = PATIENCE) -> list[Ad]:
        """The slots as the startd itself has them now, asked on its own host."""
        address = next(iter(self.address_file("startd")), self.fqdn)
        ads = self.query("condor_status", "-direct", address, deadline=deadline)
        return sorted(ads, key=lambda ad: str(ad.get("Name")))

    def queue(self) -> list[Ad]:
        return self.query("condor_q", "-allusers")

    @property
    def addresses(self) -> tuple[str, ...]:
        """One for each family that it has, with `address` first."""
        return self.host.addresses

    def address_in(self, family: Family) -> str:
        for address in only(family, self.addresses):
            return address
        raise HarnessError(f"{self} has no {family} address")

    def address_with(self, port: int = COLLECTOR_PORT) -> str:
        """Its address and a port as HTCondor writes them, with an IPv6 address in brackets."""
        return with_port(self.address, port)

    def dial(self, target: "Node | str", port: int = COLLECTOR_PORT) -> Dialled:
        """A host is dialled in the first family that both have."""
        if isinstance(target, Node):
            shared = [a for own in self.addresses for a in only(family_of(own), target.addresses)]
            target = shared[0] if shared else target.address
        return self.host.dial(target, port)

    def resolve(self, name_or_address: str, family: Family | None = None) -> str | None:
        return self.host.resolve(name_or_address, family)

    def start_job(self, **options: Any) -> Job:
        """Submits one job. `options` are those of `start_jobs`."""
        return self.start_jobs(1, **options)[0]

    def start_jobs(
        self,
        count: int,
        *,
        on: "Node | Iterable[Node] | None" = None,
        seconds: int | None = None,
        exit_code: int = 0,
        chatty: bool = False,
        input_bytes: int = 1024,
        program: Program = JOB,
        user: str | None = None,
        script: Content | None = None,
        files: Mapping[str, Content] | None = None,
        spool: bool = False,
        **commands: Any,
    ) -> list[Job]:
        """Submits a cluster as an ordinary user, and returns without waiting for it to run.

        A job runs until `finish`, or for `seconds`, on a host among `on`. A `chatty` one prints
        as it goes. `commands` go into the submit file, where None removes one of Crosswind's.
        A `script` runs in place of the usual job, and `files` are further input files.
        """
        submission = self._new_submission(on, files, spool)
        if script is not None:
            commands = {"executable": submission.add_script(script), "arguments": None, **commands}
        settings = [-1 if seconds is None else seconds, exit_code, int(chatty)]
        ids = submission.submit(count, program, settings, input_bytes, commands, user)
        return self._adopt(submission, ids)

    def submit_file(
        self,
        description: Content,
        *,
        on: "Node | Iterable[Node] | None" = None,
        files: Mapping[str, Content] | None = None,
        spool: bool = False,
        user: str | None = None,
    ) -> list[Job]:
        """Submits a whole submit file, with `files` beside it, and returns the jobs it queues."""
        submission = self._new_submission(on, files, spool)
        return self._adopt(submission, submission.submit_file(description, user))

    def _new_submission(
        self, on: "Node | Iterable[Node] | None", files: Mapping[str, Content] | None, spool: bool
    ) -> Submission:
        executes = [node for node in self.peers if "execute" in node.placement.roles]
        places = executes if on is None else [on] if isinstance(on, Node) else list(on)
        number = next(self._submissions)
        submission = Submission(self, number, places, pinned=on is not None, spool=spool)
        submission.add_files(files or {})
        return submission

    def _adopt(self, submission: Submission, ids: Sequence[str]) -> list[Job]:
        jobs = [Job(submission, each) for each in ids]
        self.jobs += jobs
        return jobs
