"""From results to cells, and from cells to a verdict."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from crosswind.model.requirements import Catalogue, Profile
from crosswind.model.results import Result, Verdict
from crosswind.model.variants import Choices, name_of

#: A requirement, a platform and the name of a variant.
Cell = tuple[str, str, str]


def cell_of(result: Result) -> Cell:
    return result.requirement, result.platform, name_of(result.variant)


def _severity(result: Result) -> float:
    # A test that does not apply says nothing about a cell that another test fills, and a change
    # in an observed row must not hide what does bear on the verdict.
    if not result.required:
        return -1 if result.outcome == "not-run" else 1.5
    return ("passed", "known", "not-run", "error", "failed").index(result.outcome)


def worst(results: Iterable[Result]) -> Result:
    return max(results, key=_severity)


def cells(results: Iterable[Result]) -> dict[Cell, Result]:
    """The worst result in each cell."""
    grouped: dict[Cell, list[Result]] = defaultdict(list)
    for result in results:
        grouped[cell_of(result)].append(result)
    return {cell: worst(each) for cell, each in grouped.items()}


def uncovered(
    results: Sequence[Result],
    catalogue: Catalogue,
    profile: Profile,
    platforms: Iterable[str],
    runtime: str,
    variant: Choices,
) -> list[Result]:
    """A `not-run` for each cell of the profile that no test accounts for.

    A test that pins another variant accounts for its requirement all the same.
    """
    covered = {(each.requirement, each.platform) for each in results}
    return [
        Result(
            requirement=name,
            platform=platform,
            runtime=runtime,
            variant=dict(variant),
            test="",
            outcome="not-run",
            message=f"left out: {row.left_out}" if row.left_out else "no test for it was collected",
            required=not row.left_out,
        )
        for platform in platforms
        for name, row in catalogue.items()
        if row.in_profile(profile) and (name, platform) not in covered
    ]


def judge(
    results: Sequence[Result], problems: Sequence[str] = (), *, stale_known: bool = False
) -> Verdict:
    """`stale_known`: a known issue stopped failing, and the user asked for that to fail."""
    outcomes = {result.outcome for result in results if result.required}
    if "failed" in outcomes or stale_known:
        return "fail"
    nothing_ran = all(result.outcome == "not-run" for result in results)
    if problems or nothing_ran or outcomes & {"error", "not-run"}:
        return "incomplete"
    return "pass"
