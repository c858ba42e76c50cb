"""`results.json`: the record of a run, of which every report is a view."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from crosswind.model import files
from crosswind.model.errors import UsageError
from crosswind.model.failures import Failure
from crosswind.model.functions import unpack
from crosswind.model.requirements import Kind

Outcome = Literal["passed", "known", "not-run", "error", "failed"]
Fate = Literal["kept", "left out", "dangling"]
Verdict = Literal["pass", "fail", "incomplete"]

EXIT_STATUS: dict[Verdict, int] = {"pass": 0, "fail": 1, "incomplete": 3}
EXIT_USAGE = 2
RESULTS_FILE = "results.json"
MAX_SHARDS = 256

#: A duration, or a moment since the epoch. The bound keeps it a date that can be printed.
Seconds = Annotated[float, Field(ge=-1e10, le=1e10)]


def _packed(text: str) -> str:
    unpack(text)
    return text


class Record(BaseModel):
    """Fields that a later release adds survive being read and written again."""

    model_config = ConfigDict(
        extra="allow", frozen=True, populate_by_name=True, allow_inf_nan=False
    )


class BuildRecord(Record):
    name: str
    platform: str
    version: str
    sha256: str
    source: str = ""
    #: The sha256 of each file that `--replace` gave, by name. The build's own covers them too.
    replaced: dict[str, str] = {}


class FaultRecord(Record):
    kind: str
    description: str
    hits: int


class BreachRecord(Record):
    """The first of one trial's breaches that have this signature."""

    signature: str
    text: str
    count: int
    #: The known issue that explains it.
    reference: str = ""
    failure: Failure | None = None


class PointRecord(Record):
    """A cell of the sweep's grid."""

    scenario: str
    row: int
    step: str
    fault: str
    #: Seconds from the hit until the pool was at rest. None if the fault missed.
    recovery: float | None


class TrialRecord(Record):
    """One plan of jobs and faults, carried out in a lab of its own."""

    name: str
    seconds: Seconds
    jobs: int
    #: How many faults were planned, and how many of them took effect.
    faults: int
    hits: int
    breaches: list[BreachRecord] = []
    #: The distinct ones that its slots and jobs went through.
    transitions: list[str] = []
    #: Why it proves too little, such as a fault that it relied on and that hit nothing.
    unproven: list[str] = []
    evidence: str = ""
    point: PointRecord | None = None
    #: It ran only to show the sweep a scenario's steps.
    observation: bool = False


class QuotedLine(Record):
    file: str
    line: int
    text: str


class Finding(Record):
    """A cause that daemon logs show."""

    cause: str
    summary: str
    #: What to look at next.
    check: str
    host: str = ""
    count: int = 1
    #: Of a connection that failed: the calling host, and the address and port that it called.
    source: str | None = None
    target: str | None = None
    port: int | None = None
    #: In HTCondor's own words, where it gives one.
    reason: str = ""
    first_seen: str = ""
    last_seen: str = ""
    lines: list[QuotedLine] = []

    def as_text(self) -> str:
        quotes = [f"    {each.file}:{each.line}: {each.text}" for each in self.lines]
        times = f", {self.count} times" if self.count > 1 else ""
        text = [f"{self.summary} [{self.cause}{times}]"]
        if self.first_seen:
            text.append(f"  First seen {self.first_seen}, last seen {self.last_seen}")
        if self.reason not in self.summary:
            text.append(f"  HTCondor's reason: {self.reason}")
        return "\n".join([*text, *quotes, f"  {self.check}"])


class Resemblance(Record):
    reference: str
    summary: str


class TimerRecord(Record):
    knob: str
    #: HTCondor's own, where Crosswind knows it.
    default: int | None
    #: Seconds, or an expression.
    value: int | str
    #: The hosts or roles on which it has this value. Empty for all.
    hosts: list[str] = []


class Result(Record):
    """One test's outcome for one requirement, on one platform and in one variant."""

    requirement: str
    platform: str
    runtime: str
    test: str
    outcome: Outcome
    #: How its lab differed from the default one, as in `{"network": "ipv6"}`.
    variant: dict[str, str] = {}
    seconds: Seconds = 0.0
    message: str = ""
    #: What `message` tells of, for a `failed` or `known` outcome.
    failures: list[Failure] = []
    #: The marker of the behaviour that the test checks, such as "claim".
    suite: str = ""
    #: Under `--count`, the test's id without the number of its repetition.
    repeat_of: str = ""
    #: A folder, relative to the run's.
    evidence: str = ""
    #: False where the outcome does not bear on the verdict: a test that does not apply to what
    #: was supplied, or a change in a merely observed requirement.
    required: bool = True
    builds: list[BuildRecord] = []
    #: The builds are further apart than upstream's compatibility promise reaches.
    outside_promise: bool = False
    faults: list[FaultRecord] = []
    trials: list[TrialRecord] = []
    #: Those that the test, its topology or its plan set, over the run's.
    timers: list[TimerRecord] = []
    #: The known issue behind a `known` outcome.
    reference: str = ""
    #: Known issues of other tests that this failure looks like. They excuse nothing.
    resembles: list[Resemblance] = []
    #: A known race covers this test and build, so that a pass may be luck.
    intermittent: bool = False
    #: Seconds since the epoch.
    started: Seconds = 0.0
    traceback: str = ""
    diagnosis: list[Finding] = []
    #: The numbers that the test gave to `record_property`.
    measured: dict[str, float] = {}
    #: Under `--reach`, which of the run's `functions` were called, as `functions.pack` writes it.
    called: Annotated[str, AfterValidator(_packed)] = ""
    #: In a merged run, the `options` of this result's shard where they are not the run's.
    options: list[str] | None = None


class RequirementRecord(Record):
    text: str
    source: str
    kind: Kind
    one_platform: bool = False


class SettingRecord(Record):
    """One setting of `--config` or `--set`. Only one that is kept reaches the hosts."""

    knob: str
    value: str
    fate: Fate
    reason: str = ""
    origin: str = ""
    #: Empty for every role.
    roles: list[str] = []


class ShardRecord(Record):
    index: int = Field(ge=1)
    count: int = Field(ge=1, le=MAX_SHARDS)
    #: A checksum of which test went to which shard, the same in every shard of one run.
    plan: str


class Run(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    verdict: Verdict
    seconds: Seconds
    started: Seconds = 0.0
    crosswind: str = ""
    #: None when a selection was made from every suite.
    profile: str | None = None
    #: The options that narrowed the run. Empty for a whole profile.
    selection: str = ""
    runtime: str = ""
    #: What the options chose. A test, its topology or the profile may give a result another.
    variant: dict[str, str] = {}
    #: The platforms on which the `one_platform` requirements were not owed.
    spared: list[str] = []
    #: Of what `--config` gave. Empty without it.
    config_sha256: str = ""
    #: Of the known issues and the catalogue that the results were judged by.
    known_issues_sha256: str = ""
    requirements_sha256: str = ""
    shard: ShardRecord | None = None
    #: Those that a repetition of one of its tests needs.
    options: list[str] = []
    builds: list[BuildRecord]
    #: In force in every lab, after `--config`, unless a result has its own.
    timers: list[TimerRecord] = []
    #: How many times as long as usual every deadline was.
    slowdown: float = 1
    site_config: list[SettingRecord] = []
    #: Why the run is incomplete, where no single result says it.
    problems: list[str] = []
    #: Known issues that no longer fail.
    fixed: list[str] = []
    strict_known: bool = False
    requirements: dict[str, RequirementRecord] = {}
    #: Those that `--knock-out` disabled.
    knocked_out: list[str] = []
    results: list[Result]
    #: Under `--reach`, the program and the name of each function that was watched.
    functions: list[tuple[str, str]] = []

    def spares(self, requirement: str, platform: str) -> bool:
        row = self.requirements.get(requirement)
        return platform in self.spared and row is not None and row.one_platform

    def as_json(self) -> bytes:
        # pydantic's own JSON would refuse the whole record for one name that is not UTF-8.
        text = json.dumps(self.model_dump(by_alias=True), indent=1, ensure_ascii=False)
        return f"{text}\n".encode(errors="replace")

    def save(self, folder: Path) -> None:
        """Replaces the file in one step, so that a killed run leaves a whole one."""
        draft = folder / f".{RESULTS_FILE}.new"
        draft.write_bytes(self.as_json())
        draft.replace(folder / RESULTS_FILE)


def load_run(folder: Path) -> Run:
    if (name := files.printable(str(folder))) != str(folder):
        raise UsageError(f"{name}: the name is not UTF-8; rename it")
    if folder.is_file():
        raise UsageError(f"{folder}: not a folder; give the one that holds {RESULTS_FILE}")
    path = folder / RESULTS_FILE
    if path.exists() and not path.is_file():
        raise UsageError(f"{path}: not a regular file; give a folder that a run wrote")
    data = files.parse(files.read_text(path, files.MAX_RECORD_BYTES), json.loads, path, "JSON")
    if not isinstance(data, dict):
        raise UsageError(f"{path}: not the record of a run; give a folder that a run wrote")
    return files.validate(data, Run, origin=str(path))
