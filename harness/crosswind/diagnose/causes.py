"""The format of a causes file, and the causes that Crosswind ships."""

import functools
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from crosswind.diagnose.patterns import FIELDS, checked_pattern, checked_summary
from crosswind.model import files
from crosswind.model.errors import UsageError

_MAX_TEXT = 100_000
_SHIPPED = Path(__file__).with_name("knowledge")
#: From the host upwards, so that causes come before the symptoms that they lead to.
_SUBJECTS = (
    *("hosts", "start-up", "daemons", "credentials", "authorisation", "authentication"),
    *("connections", "ads", "matching", "claims", "jobs"),
)


def _tested(name: str) -> str:
    if name not in (known := (*FIELDS, "message", "file")):
        raise ValueError(f"unknown field; {files.suggest(name, known)}")
    return name


_Patterns = list[Annotated[str, AfterValidator(checked_pattern)]]
_Tests = dict[Annotated[str, AfterValidator(_tested)], list[str]]


class Sign(files.Table):
    """The messages that show a cause in one way, and how to say what they show."""

    patterns: _Patterns = Field(min_length=1)
    #: Without one, the sign only adds its lines to a finding that another sign has made.
    summary: Annotated[str, AfterValidator(checked_summary)] = ""
    when: _Tests = {}
    unless: _Tests = {}
    #: So many are no finding for each run of the daemon. In an excerpt, one is enough.
    usual: int = Field(default=0, ge=0)
    #: It is tried only after every other sign.
    fallback: bool = False
    #: Its finding is never folded into one that explains its cause.
    stands: bool = False

    def admits(self, fields: Mapping[str, str]) -> bool:
        def fits(test: tuple[str, list[str]]) -> bool:
            return any(fnmatchcase(fields.get(test[0], ""), glob) for glob in test[1])

        return all(map(fits, self.when.items())) and not any(map(fits, self.unless.items()))


class Cause(files.Table):
    name: str = Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")
    check: str = Field(min_length=1)
    #: Findings of these causes between the same hosts are folded into this one.
    explains: list[str] = []
    sign: list[Sign] = []


class Causes(files.Document):
    cause: list[Cause] = []
    #: Words by which a message says that it passes on another host's error.
    relays: _Patterns = []
    #: Messages that sound like errors, and that healthy pools write too.
    harmless: _Patterns = []


def load_causes(own: Sequence[Path] = ()) -> Causes:
    """A site's causes come first, and replace shipped ones of the same name."""
    for path in own:
        # Every pattern is compiled into one automaton, whose memory grows with their text.
        if len(files.read_text(path)) > _MAX_TEXT:
            raise UsageError(f"{path}: past the limit of {_MAX_TEXT} characters; shorten it")
    sites = {path: files.load(path, Causes) for path in own}
    documents = [*sites.values(), *_shipped()]
    causes: dict[str, Cause] = {}
    for document in documents:
        for cause in document.cause:
            causes.setdefault(cause.name, cause)
    for path, document in sites.items():
        _check(path, document, causes)
    return Causes(
        schema=1,
        cause=list(causes.values()),
        relays=[text for each in documents for text in each.relays],
        harmless=[text for each in documents for text in each.harmless],
    )


def _check(path: Path, document: Causes, causes: Mapping[str, Cause]) -> None:
    shipped = {cause.name for each in _shipped() for cause in each.cause}
    for number, cause in enumerate(document.cause, 1):
        place = f"{path}: cause[{number}]"
        if causes[cause.name] is not cause:
            raise UsageError(f"{place}.name: {cause.name!r} is defined twice; rename one")
        if cause.name not in shipped and not any(sign.summary for sign in cause.sign):
            raise UsageError(f"{place}.sign: missing; add a [[cause.sign]] with a summary")
        for name in cause.explains:
            if name not in causes:
                fix = files.suggest(name, causes)
                raise UsageError(f"{place}.explains: unknown cause {name!r}; {fix}")


@functools.cache
def _shipped() -> list[Causes]:
    return [files.load(_SHIPPED / f"{subject}.toml", Causes) for subject in _SUBJECTS]
