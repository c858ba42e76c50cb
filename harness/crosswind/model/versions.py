"""HTCondor versions: ranges of them, written as in `>=23.9,<25.11`, and which of them have a fix.

Upstream keeps two series of each major version: LTS, numbered x.0.y, and the feature releases,
numbered x.y.z. It patches both, and fixes several at once, so a release with a higher number can
lack a fix that a lower one has. No single range describes that.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, TypeVar

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version
from pydantic import AfterValidator

from crosswind.model.errors import HarnessError

T = TypeVar("T")


def checked_range(text: str) -> str:
    try:
        SpecifierSet(text)
    except InvalidSpecifier:
        raise ValueError(f"{text!r} is not a version range; write it as '>=23.9,<25'") from None
    return text


VersionRange = Annotated[str, AfterValidator(checked_range)]


def in_range(version: str, versions: str) -> bool:
    """The empty range holds every version."""
    return SpecifierSet(versions).contains(version, prereleases=True)


def checked_fixes(releases: list[str]) -> list[str]:
    if not isinstance(releases, list | tuple):
        raise ValueError("write a list with one release for each series, as ['24.0.3', '24.3.0']")
    seen: dict[str, str] = {}
    for release in releases:
        if not isinstance(release, str) or not re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+", release):
            raise ValueError(f"{release!r} is not a release; write all three numbers, as '24.0.3'")
        line = f"{Version(release).major}.{Version(release).minor}"
        if line in seen:
            raise ValueError(f"{seen[line]} and {release} are both of {line}; keep the first fixed")
        seen[line] = release
    return releases


#: The first fixed release of each series that has the fix.
FixedIn = Annotated[list[str], AfterValidator(checked_fixes)]


def has_fix(version: str, fixed_in: Sequence[str]) -> bool:
    """A series that `fixed_in` leaves out has the fix only if it is newer than all the others."""
    mine = Version(Version(version).base_version)
    fixes = sorted(map(Version, fixed_in))
    series = [fix for fix in fixes if (fix.major, fix.minor > 0) == (mine.major, mine.minor > 0)]
    # A feature release can be patched after the next one has come out.
    patched = [fix for fix in series if fix.minor == mine.minor]
    return bool(fixes) and mine >= (patched or series or fixes)[-1]


def promised_together(versions: Iterable[str]) -> bool:
    """Upstream promises that a major version works with its neighbours, and with no others."""
    majors = [int(version.partition(".")[0]) for version in versions]
    return max(majors, default=0) - min(majors, default=0) <= 1


def for_version(version: str, table: Mapping[str, T]) -> T:
    """The value under the first range in `table` that holds `version`."""
    for versions, value in table.items():
        if in_range(version, versions):
            return value
    raise HarnessError(f"no expectation for HTCondor {version} among {list(table)}")
