"""Overlaps the waits: a lab spends most of its life on HTCondor's timers, not on the CPU."""

import itertools
import math
import os
import statistics
from collections.abc import Collection, Iterable, Mapping, Sequence

from crosswind.model.test_ids import usual_id
from crosswind.run.cases import Case
from crosswind.run.shards import shipped_durations

#: CPU seconds of one namespace lab, from its start to its end.
_CPU_PER_LAB = 1.0
#: How long a lab lives, which tells how many a test of trials goes through.
_LAB_SECONDS = 16
#: What the engine adds to that, and to the lab's time, by starting and removing its containers.
_ENGINE_CPU_PER_LAB = 1.3
#: One engine does much of that work under locks, however many cores it has.
_MAX_CONTAINER_LABS = 24
_MAX_PER_CORE = 16
_MAX_WORKERS = 64
_BYTES_PER_WORKER = 400 << 20


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def expected_seconds(tests: Iterable[str]) -> list[float]:
    recorded = shipped_durations()
    usual = statistics.median(recorded.values() or [15.0])
    return [max(recorded.get(usual_id(test), usual), 0.1) for test in tests]


def _seconds(cases: Sequence[Case]) -> list[float]:
    """Zero for a test that will not run."""
    expected = expected_seconds(case.repeat_of or case.test for case in cases)
    return [0 if case.obstacle else each for case, each in zip(cases, expected, strict=True)]


def workers_for(
    seconds: Sequence[float],
    cores: int,
    memory: int,
    *,
    containers: bool = False,
    further: int = 0,
    slowdown: float = 1,
) -> int:
    """Enough to end with the longest test or to keep the CPU busy, whichever takes fewer.

    A build that needs `slowdown`, such as one with sanitizers, is taken to cost that many times
    the CPU and the memory of a usual one.
    """
    engine = _ENGINE_CPU_PER_LAB if containers else 0
    running = [each + engine for each in seconds if each]
    if len(running) < 2:
        return 0
    cpu = (len(running) + further) * (_CPU_PER_LAB * slowdown + engine)
    soonest = max(*running, cpu / cores)
    most = _MAX_CONTAINER_LABS if containers else _MAX_WORKERS
    room = int(memory / (_BYTES_PER_WORKER * slowdown))
    limits = (len(running), _MAX_PER_CORE * cores, most, room)
    return max(1, min(math.ceil(sum(running) / soonest), *limits))


def workers_unseen() -> int:
    """For `pytest -n auto`, which has to choose before it knows the tests."""
    return min(8 * cores(), 32)


def workers_here(cases: Sequence[Case], slowdown: float) -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    containers = any(case.runtime == "container" for case in cases)
    # A column of the sweep is one test, but many labs.
    long = _seconds([case for case in cases if case.suite in ("sweep", "chaos")])
    further = sum(int(each / _LAB_SECONDS) - 1 for each in long if each > _LAB_SECONDS)
    return workers_for(
        _seconds(cases), cores(), memory, containers=containers, further=further, slowdown=slowdown
    )


def interleaved(seconds: Sequence[float], workers: int, heavy: Collection[int] = ()) -> list[int]:
    """Indices, in an order that keeps the CPU equally busy from the first test to the last.

    A lab costs about the same however long it waits. So each long test is followed by enough short
    ones to bring the mean back, as far as that lets the long ones end with the rest. The `heavy`
    tests take a core each, so they are spread over the first four fifths of the run.

    A worker always holds its next test. One that will not run follows each that will, for as long
    as those last, so that no real test waits behind another.
    """
    real = sorted((n for n, each in enumerate(seconds) if each), key=lambda n: -seconds[n])
    if light := [n for n in real if n not in heavy]:
        mean = statistics.fmean(seconds[n] for n in light)
        long = {n: seconds[n] - mean for n in light if seconds[n] > mean}
        short = {n: max(mean - seconds[n], 0.1) for n in light if n not in long}
        spare = max(0, 1 - seconds[real[0]] * workers / sum(seconds))
        apart = dict.fromkeys((n for n in real if n in heavy), 1.0)
        due = _spread(long, spare) | _spread(short, 1) | _spread(apart, 0.8)
        real.sort(key=due.__getitem__)
    idle = [n for n, each in enumerate(seconds) if not each]
    return [n for pair in itertools.zip_longest(real, idle) for n in pair if n is not None]


def _spread(weights: Mapping[int, float], share: float) -> dict[int, float]:
    """Where each begins, if they fill that share of the run in proportion to their weights."""
    scale = share / (sum(weights.values()) or 1)
    before = itertools.accumulate(weights.values(), initial=0.0)
    return {n: weight * scale for n, weight in zip(weights, before, strict=False)}


def order(cases: Sequence[Case], workers: int) -> list[int]:
    """The same in every worker."""
    vms = {n for n, case in enumerate(cases) if any(p.runtime == "vm" for p in case.placements)}
    return interleaved(_seconds(cases), workers, vms)
