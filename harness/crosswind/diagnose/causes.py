"""Decides from the sightings what went wrong, and says what to check. Pure."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from crosswind.diagnose.advice import ADVICE
from crosswind.diagnose.sightings import Sighting, Sightings
from crosswind.model.results import Finding, QuotedLine

#: By errno, Linux's and Winsock's. No errno means a time-out.
_CONNECT = {
    **dict.fromkeys(("111", "10061"), "refused"),
    **dict.fromkeys(("113", "10065"), "rejected as unreachable"),
    **dict.fromkeys(("", "110", "10060"), "never answered"),
}
_NO_NETWORK = ("101", "10051")
_FLOCKING = ("UPDATE_SCHEDD_AD", "UPDATE_SUBMITTOR_AD", "UPDATE_OWN_SUBMITTOR_AD", "NEGOTIATE")
#: Restarts that come closer together than this, in seconds, are a loop.
_LOOP = 900
_MAX_QUOTES = 6


def _finding(cause: str, summary: str, evidence: Sequence[Sighting], **facts: Any) -> Finding:
    """The first of `evidence` is where it happened. Each sighting is quoted before any twice."""
    quotes = [each.quotes[n] for n in (0, 1) for each in evidence if len(each.quotes) > n]
    shown = sorted(list(dict.fromkeys(quotes))[:_MAX_QUOTES], key=lambda q: (q.file, q.line))
    return Finding(
        cause=cause,
        summary=summary,
        check=ADVICE[cause],
        host=evidence[0].host,
        count=sum(each.count for each in evidence if each.kind == evidence[0].kind),
        lines=[QuotedLine(**asdict(quote)) for quote in shown],
        **facts,
    )


def _grouped(
    sightings: Iterable[Sighting], key: Callable[[Sighting], Hashable] = lambda each: ()
) -> list[list[Sighting]]:
    """By host, and then by `key`."""
    groups = defaultdict(list)
    for sighting in sightings:
        groups[sighting.host, key(sighting)].append(sighting)
    return list(groups.values())


def _where(sighting: Sighting) -> str:
    return sighting.host or f"the host of {sighting.series}"


class _Causes:
    def __init__(self, seen: Sightings) -> None:
        self.seen = seen
        self._hosts = {s.details[0]: s.host for s in seen.of("own address") if s.host}

    def _name(self, address: str) -> str:
        known = address in self._hosts and not address.startswith("127.")
        return f"{self._hosts[address]} ({address})" if known else address

    def _failed_connects(self, host: str | None = None) -> list[list[Sighting]]:
        """One refusal is usual while a pool starts or stops, so a whole log needs two."""
        connects = [s for s in self.seen.of("connect", host=host) if s.details[2] in _CONNECT]
        whole = {each.series for each in self.seen.of("started")}
        return [
            group
            for group in _grouped(connects, lambda each: each.details)
            if _CONNECT[group[0].details[2]] != "refused"
            or any(each.count > 1 or each.series not in whole for each in group)
        ]

    def hosts(self) -> Iterator[Finding]:
        cut_off = [each for each in self.seen.of("connect") if each.details[2] in _NO_NETWORK]
        for group in _grouped([*self.seen.of("no interface"), *cut_off]):
            yield _finding("no-interface", f"{_where(group[0])} has no usable interface", group)
        for kind, cause, words in (
            ("own name", "dns-failing", "cannot look up its own name"),
            ("full disk", "full-disk", "has a full disk"),
            ("no free port", "no-free-port", "has no free port in its configured range"),
        ):
            for group in _grouped(self.seen.of(kind)):
                yield _finding(cause, f"{_where(group[0])} {words}", group)

    def daemons(self) -> Iterator[Finding]:
        for group in _grouped(self.seen.of("hung", "killed as hung")):
            yield _finding("hung-daemon", f"a daemon on {_where(group[0])} hung", group)
        for group in _grouped(self.seen.of("restart"), lambda each: each.details):
            first, times = group[0], sum(each.count for each in group)
            hangs = self.seen.of("hung", host=first.host)
            if sum(each.count for each in hangs) >= times:
                continue
            daemon = f"the {first.details[0]} on {_where(first)}"
            ends = [each for each in self.seen.of("exit") if each.series == first.series]
            ends += self.seen.of("exception", "stack dump", host=first.host)
            if times > 1 and (first.seconds or 0) / (times - 1) < _LOOP:
                summary = f"{daemon} is in a crash loop: it was restarted {times} times"
                yield _finding("crash-loop", summary, [*group, *ends])
            else:
                yield _finding("daemon-exit", f"{daemon} exited unasked", [*group, *ends])
        for group in _grouped(self.seen.of("stack dump")):
            if not self.seen.of("restart", host=group[0].host):
                yield _finding("daemon-exit", f"a daemon on {_where(group[0])} crashed", group)

    def refusals(self) -> Iterator[Finding]:
        denied = self.seen.of("denied")
        explained = set()
        for group in _grouped(self.seen.of("name mismatch"), lambda each: each.details):
            (name, address), host = group[0].details, group[0].host
            explained.add((host, address))
            results = [each for each in denied if (each.host, each.details[1]) == (host, address)]
            summary = (
                f"DNS name mismatch: on {_where(group[0])}, {self._name(address)} is called "
                f"{name}, which does not resolve back to it"
            )
            summary += ", so ALLOW refuses it" if results else ""
            yield _finding("name-mismatch", summary, [*group, *results])
        for group in _grouped(denied, lambda each: each.details[1]):
            user, address, command, level = group[0].details
            if (group[0].host, address) in explained:
                continue
            refusal = f"{_where(group[0])} denies {command} to {user} at {self._name(address)}"
            refusal += f", for want of ALLOW_{level}" if level else ""
            if all(each.details[2] in _FLOCKING for each in group):
                yield _finding("flocking-refused", f"flocking is refused: {refusal}", group)
            else:
                yield _finding("allow-mismatch", refusal, group)

    def credentials(self) -> Iterator[Finding]:
        for group in _grouped(self.seen.of("flock lists")):
            summary = (
                f"{_where(group[0])} turned flocking off: its two flock lists differ in length"
            )
            yield _finding("flocking-refused", summary, group)
        failures = [s for s in self.seen.of("authentication") if "TOKEN_REQ" not in s.details[1]]
        for group in _grouped(failures, lambda each: each.details[0]):
            summary = f"{_where(group[0])} cannot authenticate with {group[0].details[0]}"
            if all(each.details[1] in _FLOCKING for each in group):
                yield _finding("flocking-refused", f"flocking is refused: {summary}", group)
            else:
                yield _finding("authentication-failed", summary, group)
        if not failures and not self.seen.of("denied"):
            for group in _grouped(self.seen.of("token requested"), lambda each: each.details):
                summary = f"the collector {group[0].details[0]} turns {_where(group[0])} away"
                if all("sched" in each.series.lower() for each in group):
                    yield _finding("flocking-refused", f"flocking is refused: {summary}", group)
                else:
                    yield _finding("authentication-failed", summary, group)

    def connections(self) -> Iterator[Finding]:
        for group in _grouped(self.seen.of("collector name"), lambda each: each.details):
            summary = f"{_where(group[0])} cannot resolve its collector, {group[0].details[0]}"
            yield _finding("collector-unreachable", summary, group)
        for group in self._failed_connects():
            (address, port, errno), first = group[0].details, group[0]
            how, target = _CONNECT[errno], self._name(address)
            attempts = f"connections from {_where(first)} to port {port} on {target} are {how}"
            attempts += f" (errno {errno})" if errno else ""
            facts = {"port": int(port), "source": first.host, "target": address}
            updates = self.seen.of("update failed", host=first.host)
            updates = [each for each in updates if each.details == (address, port)]
            if updates:
                summary = f"the collector is unreachable: {attempts}"
                yield _finding("collector-unreachable", summary, [*group, *updates], **facts)
            # A collector that refuses is far more often down than behind a firewall.
            if not (updates and how == "refused"):
                yield _finding("blocked-port", f"blocked port: {attempts}", group, **facts)
        for group in _grouped(self.seen.of("collector"), lambda each: each.details):
            tried = {each.details[:2] for each in self.seen.of("connect", host=group[0].host)}
            if not any(each.details in tried for each in self.seen.of("update failed")):
                summary = f"{_where(group[0])} cannot reach its collector, {group[0].details[0]}"
                yield _finding("collector-unreachable", summary, group)

    def claims(self) -> Iterator[Finding]:
        for group in _grouped(self.seen.of("claim failed"), lambda each: each.series):
            resets = [each for each in self.seen.of("reset") if each.series == group[0].series]
            others = self.seen.of("connect", "authentication", host=group[0].host)
            if resets or not (others or self.seen.of("denied")):
                startds = [self._name(each.details[0]) for each in group if each.details[0]]
                summary = (
                    f"claim reset: connections from {_where(group[0])} to the startd"
                    f"{' on ' * bool(startds)}{', '.join(list(dict.fromkeys(startds))[:3])} "
                    f"are {'reset (errno 104)' if resets else 'closed'} before it answers"
                )
                yield _finding("claim-reset", summary, [*group, *resets])
        for group in _grouped(self.seen.of("idle", "idle expired")):
            longest = max(group, key=lambda each: each.seconds or 0)
            summary = f"idle claim: a slot on {_where(longest)} sat Claimed/Idle"
            summary += f" for {longest.seconds or 0:.0f} s"
            summary += ", until its lease expired" if longest.kind == "idle expired" else ""
            yield _finding("idle-claim", summary, [longest])
        for group in _grouped(self.seen.of("lease expired")):
            summary = f"{_where(group[0])} gave up a claim when it lost touch with the submit host"
            yield _finding("lease-expired", summary, group)


def findings(seen: Sightings) -> list[Finding]:
    """Causes come before the symptoms that they lead to."""
    causes = _Causes(seen)
    return [
        *causes.hosts(),
        *causes.daemons(),
        *causes.refusals(),
        *causes.credentials(),
        *causes.connections(),
        *causes.claims(),
    ]
