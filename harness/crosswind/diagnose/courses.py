"""The causes that show in the course of events, and not in any one message. Pure."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from crosswind.diagnose.cases import Case, Seen
from crosswind.diagnose.causes import Cause
from crosswind.diagnose.ends import End
from crosswind.diagnose.idle_claims import IdleClaims
from crosswind.diagnose.occurrences import Log

#: Restarts that come closer together than this, in seconds, are a loop.
_LOOP = 900
#: A daemon that has written nothing for this many seconds, and does not answer, is hung.
_SILENCE = 60
#: A daemon that is restarted is out of reach for no more than this many seconds.
_RESTART = 120


def is_restart(case: Case, logs: Iterable[Log]) -> bool:
    """A short spell of usual messages, which ended when the other end's daemons started."""
    if not case.sign or not case.sign.usual:
        return False
    first, last = case.first.time, case.last.time
    return any(
        (start - last).total_seconds() >= -5 and (start - first).total_seconds() < _RESTART
        for log in logs
        if case.other_host and log.host == case.other_host
        for start in log.calendar.readings(log.started)[:1]
    )


def crash_loop(case: Case, causes: Mapping[str, Cause]) -> Case | None:
    if case.cause.name != "daemon-exit" or case.count < 2:
        return None
    spans = case.last.log.calendar.spans(case.first.entry.stamp, case.last.entry.stamp)
    if not case.daemon or (spans and spans[0] / (case.count - 1) >= _LOOP):
        return None
    summary = f"the {case.daemon} on {case.where} is in a crash loop"
    summary += f": it was restarted {case.count} times"
    return replace(case, cause=causes["crash-loop"], summary=summary)


def silent_daemon(case: Case, logs: Iterable[Log], causes: Mapping[str, Cause]) -> Case | None:
    """A daemon that does not answer, and whose own log had stopped before it was called."""
    if case.cause.name != "no-answer":
        return None
    for log in logs:
        if log.daemon and log.address[1:] == case.other[1:] and (last := log.last):
            spans = log.calendar.spans(last.stamp, case.first.entry.stamp)
            if spans and spans[0] >= _SILENCE:
                summary = (
                    f"the {log.daemon} on {log.where} hung: it still accepts connections but "
                    f"answers nothing, and its log stops at {log.calendar.spelt(last.stamp)}"
                )
                hung = replace(case, cause=causes["hung-daemon"], summary=summary, host=log.host)
                return replace(hung, other=End(), other_host="", support=[last, *case.support])
    return None


def idle_claim(claims: IdleClaims, causes: Mapping[str, Cause]) -> Case | None:
    log, spell = claims.log, claims.longest
    if spell is None:
        return None
    summary = f"idle claim: a slot on {log.where} sat Claimed/Idle for {spell.seconds:.0f} s"
    summary += ", until its lease expired" if spell.expired else ""
    entries = (spell.began, spell.ended, claims.first, claims.last)
    seen = [Seen(log, entry) for entry in entries if entry]
    return Case(causes["idle-claim"], None, summary, log.host, log.where, claims.count, seen)
