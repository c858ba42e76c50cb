"""From the paths of logs to their findings."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from crosswind.diagnose.archives import Opener, Skip, Skipped, unpack
from crosswind.diagnose.causes import Causes, load_causes
from crosswind.diagnose.findings import all_cases, doubts, findings
from crosswind.diagnose.paths import files_under, why_not_read
from crosswind.diagnose.scanning import Scan
from crosswind.diagnose.stamps import Order
from crosswind.model.results import Finding, QuotedLine

_MAX_ERRORS = 10


class ErrorLine(QuotedLine):
    """The first of `count` lines that differ only in numbers and addresses."""

    host: str
    count: int


@dataclass(frozen=True)
class Diagnosis:
    #: The likeliest root cause comes first.
    findings: list[Finding]
    #: How many files had a time stamp or a message of HTCondor's in them.
    logs: int
    #: The most frequent error lines that no finding accounts for.
    errors: list[ErrorLine]
    skipped: list[Skipped]
    #: What the logs leave open, such as the order of day and month.
    doubts: list[str]

    @property
    def unreadable(self) -> list[str]:
        return [f"{each.file}: {each.reason}" for each in self.skipped if each.unreadable]


def diagnose(
    top: Path,
    *more: Path,
    since: datetime | None = None,
    dates: Order | None = None,
    causes: Causes | None = None,
) -> Diagnosis:
    """Takes all the paths for the logs of one pool. `since` is by the logs' own clocks."""
    causes = causes or load_causes()
    scan = Scan(causes, since, dates)
    skipped = []
    for found in files_under([top, *more]):
        skipped += [found] if isinstance(found, Skipped) else _read(scan, *found)
    scan.end()
    cases = all_cases(scan, causes)
    errors = _errors(scan, {case.cause.name for case in cases})
    return Diagnosis(findings(cases), len(scan.files), errors, skipped, list(doubts(scan, cases)))


def _read(scan: Scan, outer: str, opener: Opener) -> list[Skipped]:
    def take(name: str, blocks: Iterator[bytes]) -> None:
        if name != outer and (reason := why_not_read(name.rpartition("/")[2])):
            raise Skip(reason)
        scan.read(name, blocks)

    return list(unpack(outer, opener, take))


def _errors(scan: Scan, found: set[str]) -> list[ErrorLine]:
    left = [(host, at) for (host, _, cause), at in scan.tally.errors.items() if cause not in found]
    left.sort(key=lambda each: -each[1].count)
    return [
        ErrorLine(**at.first.quoted().model_dump(), host=host, count=at.count)
        for host, at in left[:_MAX_ERRORS]
    ]
