"""Joins occurrences into cases: one cause, on one host, with one peer. Pure."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from crosswind.diagnose.causes import Cause, Sign
from crosswind.diagnose.ends import Directory, End, parse_end
from crosswind.diagnose.entries import Entry
from crosswind.diagnose.occurrences import Log, Occurrences
from crosswind.diagnose.patterns import fill
from crosswind.diagnose.recognising import Rule

#: A symptom that outlasts a cause by more than this has another cause.
_AFTERMATH = timedelta(hours=1)


@dataclass(frozen=True)
class Seen:
    log: Log
    entry: Entry

    @property
    def time(self) -> datetime:
        """For putting entries in order."""
        return next(iter(self.log.calendar.readings(self.entry.stamp)), datetime.min)


@dataclass
class Case:
    cause: Cause
    sign: Sign | None
    summary: str
    #: The host at which it went wrong, which may not be the one that logged it.
    host: str
    #: The words for that host, which may have no name.
    where: str
    count: int
    #: The first and last entries of the sign that the summary comes from.
    seen: list[Seen]
    other: End = field(default_factory=End)
    other_host: str = ""
    #: The other end made the connection.
    was_called: bool = False
    daemon: str = ""
    reason: str = ""
    #: Lines of further signs, and of symptoms.
    support: list[Entry] = field(default_factory=list)

    @property
    def first(self) -> Seen:
        return min(self.seen, key=lambda each: each.time)

    @property
    def last(self) -> Seen:
        return max(reversed(self.seen), key=lambda each: each.time)


def cases_of(occurrences: Iterable[Occurrences], directory: Directory) -> list[Case]:
    by_place: dict[tuple[str, str], list[Occurrences]] = defaultdict(list)
    # Signs that can make a finding lead, in their order of rank, and those with a port first.
    for each in sorted(
        occurrences, key=lambda it: (not it.rule.sign.summary, it.rule.rank, not _other(it).port)
    ):
        origin = directory.host(parse_end(each.fields["origin"]))
        by_place[each.rule.cause.name, origin or each.log.host].append(each)
    return [
        _case(host, lead, group, directory)
        for (_, host), together in by_place.items()
        for group in _groups(together, directory)
        if (lead := _first_unusual(group))
    ]


def _other(each: Occurrences) -> End:
    caller = parse_end(each.fields.get("caller", ""))
    return parse_end(each.fields["peer"]) if "peer" in each.fields else End(*caller[:2])


def _daemon(each: Occurrences) -> str:
    """`STARTD`, `/usr/sbin/condor_startd` and `condor_startd.exe` are one daemon."""
    name = each.fields.get("daemon", "").lower().replace("\\", "/").rpartition("/")[2]
    return name.removeprefix("condor_").removesuffix(".exe")


def _groups(together: Sequence[Occurrences], directory: Directory) -> Iterator[list[Occurrences]]:
    """Signs go together unless they name different peers, ports, daemons or subjects."""
    groups: dict[tuple[str, ...], list[Occurrences]] = {}
    for each in together:
        other = _other(each)
        about = (directory.host(other), other.port, _daemon(each), each.fields.get("subject", ""))
        fitting = (
            key
            for key in groups
            if all(a == b or not a or not b for a, b in zip(key, about, strict=True))
        )
        groups.setdefault(about if about in groups else next(fitting, about), []).append(each)
    yield from groups.values()


def _first_unusual(group: Sequence[Occurrences]) -> Occurrences | None:
    counts: Counter[tuple[Rule, Log]] = Counter()
    for each in group:
        counts[each.rule, each.log] += each.entries.count
        sign = each.rule.sign
        if sign.summary and counts[each.rule, each.log] > sign.usual * each.log.periods:
            return each
    return None


def _case(host: str, lead: Occurrences, group: list[Occurrences], directory: Directory) -> Case:
    kind = lead.rule.rank, _other(lead).port
    leading = [each for each in group if (each.rule.rank, _other(each).port) == kind]
    fields = {name: text for it in (*group[::-1], lead) for name, text in it.fields.items() if text}
    other = next(filter(any, map(_other, [lead, *group])), End())
    where = host or lead.log.where
    daemon = _daemon(lead) or ("" if host != lead.log.host else lead.log.daemon)
    words = {**fields, "host": where, "daemon": daemon}
    words |= dict.fromkeys(("peer", "caller"), directory.describe(other))
    summary = fill(lead.rule.sign.summary, words)
    if host != lead.log.host:
        summary += f" (as reported in {lead.log.series})"
    return Case(
        lead.rule.cause,
        lead.rule.sign,
        summary,
        host,
        where,
        count=sum(each.entries.count for each in leading),
        seen=[Seen(o.log, entry) for o in leading for entry in (o.entries.first, o.entries.last)],
        other=other,
        other_host=directory.host(other),
        was_called=any("caller" in each.fields for each in leading),
        daemon=daemon,
        reason=fields.get("reason", ""),
        support=[each.entries.first for each in group if each.rule is not lead.rule],
    )


def without_symptoms(cases: Sequence[Case]) -> list[Case]:
    """A case that another explains is dropped, and its first line is added to that one."""
    causes: dict[tuple[str, str], list[Case]] = defaultdict(list)
    kept = []
    for case in cases:
        ends = {case.host, case.other_host or case.host}
        near = (each for end in sorted(ends) for each in causes[case.cause.name, end])
        if cause := next((each for each in near if _explains(each, case)), None):
            cause.support.append(case.first.entry)
            cause.reason = cause.reason or case.reason
        else:
            kept.append(case)
        for name in case.cause.explains:
            for end in ends:
                causes[name, end].append(case)
    return kept


def _explains(cause: Case, symptom: Case) -> bool:
    elsewhere = {cause.host, cause.other_host} != {symptom.host, symptom.other_host}
    if (symptom.sign and symptom.sign.stands) or (
        cause.other_host and symptom.other_host and elsewhere
    ):
        return False
    return cause.last.time == datetime.min or symptom.last.time - cause.last.time < _AFTERMATH
