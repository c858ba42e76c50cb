"""Finds, in a row of builds, the first whose verdict differs from that of the first build."""

from collections.abc import Callable

from crosswind.model.results import Verdict


def suspects(count: int, verdict_of: Callable[[int], Verdict]) -> list[int]:
    """The last of these places differs, and those before it could not be judged.

    If none differs, these are the places that could not be judged. As any bisection does, it takes
    the verdict to change once between two builds that differ. Each build is asked about once.
    """
    if (first := verdict_of(0)) == "incomplete":
        return [0]
    same, differing = 0, count
    unjudged: list[int] = []
    untried = list(range(1, count))
    while untried:
        # Until one differs there is nothing to halve, and a defect may have come and gone.
        place = untried.pop(len(untried) // 2 if differing < count else -1)
        if (verdict := verdict_of(place)) == "incomplete":
            unjudged.append(place)
        elif verdict != first:
            differing = place
        elif differing < count:
            same = place
        untried = [each for each in untried if same < each < differing]
    return sorted(each for each in {*unjudged, differing} - {count} if same < each <= differing)
