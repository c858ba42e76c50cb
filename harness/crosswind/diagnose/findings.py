"""Decides from a finished scan what went wrong, and what is left in doubt. Pure."""

from collections.abc import Iterator, Sequence

from crosswind.diagnose import courses
from crosswind.diagnose.cases import Case, cases_of, without_symptoms
from crosswind.diagnose.causes import Causes
from crosswind.diagnose.ends import Directory, parse_end
from crosswind.diagnose.entries import printable
from crosswind.diagnose.occurrences import MAX_CASES
from crosswind.diagnose.scanning import Scan
from crosswind.model.results import Finding

_MAX_QUOTES = 6
_DAY = 86400
_SAY_WHICH = "say which with --dates month-first (HTCondor's default) or --dates day-first"


def all_cases(scan: Scan, causes: Causes) -> list[Case]:
    """In the order of their causes, symptoms included."""
    logs, occurrences = scan.logs.values(), scan.tally.occurrences.values()
    directory = Directory(
        (log.host for log in logs),
        {log.host: log.address for log in logs if log.address.address},
        (parse_end(each.fields.get("peer", "")) for each in occurrences),
    )
    named = {cause.name: cause for cause in causes.cause}
    cases = [
        courses.crash_loop(case, named) or courses.silent_daemon(case, logs, named) or case
        for case in cases_of(occurrences, directory)
        if not courses.is_restart(case, logs)
    ]
    cases += filter(None, (courses.idle_claim(each, named) for each in scan.claims.values()))
    places = {name: place for place, name in enumerate(named)}
    return sorted(cases, key=lambda case: (places[case.cause.name], -case.count))


def findings(cases: Sequence[Case]) -> list[Finding]:
    """Causes come before the symptoms that they lead to, and what is over comes last."""
    kept = sorted(without_symptoms(cases), key=lambda case: _quiet_days(case) > 0)
    return [_finding(case) for case in kept]


def _quiet_days(case: Case) -> int:
    """For how long, at the least, the log goes on without it."""
    log, stamp = case.last.log, case.last.entry.stamp
    spans = log.calendar.spans(stamp, log.last.stamp) if log.last else []
    return int(spans[0] // _DAY) if spans else 0


def _finding(case: Case) -> Finding:
    own = list(dict.fromkeys(each.entry for each in case.seen))
    entries = list(dict.fromkeys([*own[:2], *case.support, *own[2:]]))[:_MAX_QUOTES]
    summary = case.summary
    if days := _quiet_days(case):
        summary += f"; it may be over, since the log goes on for {days} more day(s) without it"
    ends: list[str | None] = [None, None]
    if other := case.other.address or case.other.name:
        ends = [case.other_host, case.host] if case.was_called else [case.host, other]
    first, last = (each.log.calendar.spelt(each.entry.stamp) for each in (case.first, case.last))
    return Finding(
        cause=case.cause.name,
        summary=printable(summary, 1000),
        check=" ".join(case.cause.check.split()),
        host=case.host,
        count=case.count,
        source=ends[0],
        target=ends[1],
        port=int(case.other.port) if case.other.port else None,
        reason=case.reason,
        first_seen=first,
        last_seen=last,
        lines=[entry.quoted() for entry in sorted(entries)],
    )


def doubts(scan: Scan, cases: Sequence[Case]) -> Iterator[str]:
    """What the logs leave open, where it bears on the findings."""
    for log, claims in scan.claims.items():
        if claims.in_doubt:
            began, ended = claims.in_doubt
            spans = [f"{each:.0f} s" for each in log.calendar.spans(began.stamp, ended.stamp)]
            yield (
                f"{began.file}:{began.line}: ambiguous dates: a claim was idle from {began.stamp} "
                f"to {ended.stamp}, which is {' or '.join(spans)}; {_SAY_WHICH}"
            )
    for entry in scan.undated.values():
        problem = f"ambiguous date {entry.stamp}; {_SAY_WHICH}" if entry.stamp else "no time stamp"
        yield f"{entry.file}:{entry.line}: kept, though it may be from before --since: {problem}"
    for seen in (each for case in cases for each in (case.first, case.last)):
        if len(seen.log.calendar.readings(seen.entry.stamp)) > 1:
            yield (
                f"{seen.entry.file}:{seen.entry.line}: ambiguous dates such as {seen.entry.stamp} "
                f"are shown as written; {_SAY_WHICH}"
            )
            break
    for cause, count in scan.tally.overflow.items():
        yield f"{cause}: {count} more line(s) came after the limit of {MAX_CASES} cases for a sign"
