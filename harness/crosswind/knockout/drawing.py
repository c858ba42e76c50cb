"""Chooses the functions to knock out, and the order of the tests that may notice."""

from collections.abc import Iterable, Sequence

from crosswind.model import files, shipped
from crosswind.model.errors import UsageError
from crosswind.model.functions import Function
from crosswind.model.results import Run
from crosswind.report.reach import Reached
from crosswind.run.shards import Shard
from crosswind.system.cache import digest

RETURNS_FILE = shipped.SUITES / "returns.toml"


class ReturnsFile(files.Document):
    #: The names of each class's members, with spaces between them.
    plain: dict[str, str]


def plain_returns() -> set[str]:
    """The bare names of the functions that are known to return nothing, a boolean or an integer."""
    classes = files.load(RETURNS_FILE, ReturnsFile).plain
    return {
        f"{owner}::{name}" if owner else name
        for owner, names in classes.items()
        for name in names.split()
    }


def draw(reach: Iterable[Reached], plain: set[str], size: int, seed: int) -> list[Function]:
    """Each function's lot depends on its name alone, so runs that differ a little draw alike."""
    fit = [
        each.function
        for each in reach
        if each.tests and not each.excuse and each.function.bare_name in plain
    ]
    if size > len(fit):
        raise UsageError(f"--sample: only {len(fit)} functions can be drawn from; ask for fewer")
    return sorted(fit, key=lambda function: digest(str(seed), str(function)))[:size]


def share_of(functions: Sequence[Function], shard: Shard | None) -> list[Function]:
    if not shard:
        return list(functions)
    return [f for f in functions if int(digest(str(f)), 16) % shard.count + 1 == shard.index]


def quickest_first(run: Run) -> list[str]:
    """A test that fails on the whole build cannot show that a function is missing."""
    spoilt = {each.test for each in run.results if each.outcome not in ("passed", "known")}
    seconds = {each.test: each.seconds for each in run.results if each.test not in spoilt}
    return sorted(seconds, key=lambda test: (seconds[test], test))
