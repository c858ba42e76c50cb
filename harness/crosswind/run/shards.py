"""`--shard I/N`: divides a run's tests so that the parts take about as long as each other.

Every shard works out the same division on its own, from the tests and their recorded durations.
"""

import heapq
import json
import re
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crosswind.model import files, shipped
from crosswind.model.errors import UsageError
from crosswind.model.results import MAX_SHARDS, RESULTS_FILE, Run, ShardRecord, load_run
from crosswind.model.test_ids import current_id, usual_id
from crosswind.system.cache import digest

SHIPPED_DURATIONS = shipped.SUITES / "durations.toml"

#: For each test that the run answers for, the results that stand until it has run.
Roll = dict[str, list[dict[str, Any]]]


class DurationsFile(files.Document):
    seconds: dict[str, float]


@dataclass(frozen=True)
class Shard:
    index: int
    count: int
    #: Seconds, by test.
    durations: Mapping[str, float]

    def share(self, roll: Roll) -> set[str]:
        """The tests that are this shard's."""
        return {test for test, index in self._divide(roll).items() if index == self.index}

    def record(self, roll: Roll) -> ShardRecord:
        plan = digest(json.dumps(self._divide(roll), sort_keys=True)) if roll else ""
        return ShardRecord(index=self.index, count=self.count, plan=plan)

    def _divide(self, roll: Roll) -> dict[str, int]:
        usual = statistics.median(self.durations.values() or [1.0])
        # A test that does not apply takes no time. Any other takes some, whatever was recorded.
        weights = {
            test: max(self.durations.get(usual_id(test), usual), 0.1) if row["required"] else 0
            for test, (row, *_) in roll.items()
        }
        return divide(weights, self.count)


def divide(weights: Mapping[str, float], count: int) -> dict[str, int]:
    """Longest first, each to the shard that has least so far. Shards count from 1."""
    loads = [(0.0, index) for index in range(1, count + 1)]
    shards = {}
    for test in sorted(weights, key=lambda test: (-weights[test], test)):
        load, shards[test] = loads[0]
        heapq.heapreplace(loads, (load + weights[test], shards[test]))
    return shards


def parse_shard(text: str | None, durations_from: str | None) -> Shard | None:
    if text is None:
        if durations_from is not None:
            raise UsageError("--shard-durations: it has no use without --shard I/N; add that")
        return None
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard: {text!r} is not I/N with I from 1 to N; write it as 1/4")
    if int(found[2]) > MAX_SHARDS:
        raise UsageError(f"--shard: {found[2]} is past the limit of {MAX_SHARDS} shards; use fewer")
    if durations_from is None:
        durations = shipped_durations()
    else:
        path = Path(durations_from)
        durations = durations_of(load_run(path.parent if path.name == RESULTS_FILE else path))
    return Shard(int(found[1]), int(found[2]), durations)


def shipped_durations() -> dict[str, float]:
    return files.load(SHIPPED_DURATIONS, DurationsFile).seconds


def durations_of(run: Run) -> dict[str, float]:
    """A test takes about as long in any variant, so only its usual run is timed."""
    ran = [each for each in run.results if each.outcome != "not-run"]
    return {current_id(r.test): r.seconds for r in ran if usual_id(r.test) == r.test}
