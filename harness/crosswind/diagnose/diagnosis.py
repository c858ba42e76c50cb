"""From a folder of logs to its findings."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from crosswind.diagnose.causes import findings
from crosswind.diagnose.idle_claims import IdleClaims
from crosswind.diagnose.reading import LogFile, chunks, find_logs, time_of
from crosswind.diagnose.sightings import QUOTES, Piece, Sightings
from crosswind.diagnose.signs import SIGNS
from crosswind.model.results import Finding


@dataclass(frozen=True)
class Diagnosis:
    #: The likeliest root cause comes first.
    findings: list[Finding]
    #: How many files had a time stamp or a sign in them.
    logs: int
    unreadable: list[str]


def diagnose(top: Path) -> Diagnosis:
    sightings, logs, unreadable = Sightings(), 0, []
    for _, series in itertools.groupby(find_logs(top), lambda log: log.series):
        claims = IdleClaims(sightings)
        for log in series:
            try:
                logs += _scan(log, sightings, claims)
            except OSError as error:
                unreadable.append(f"{log.name}: {error.strerror or error}")
        claims.end()
    return Diagnosis(findings(sightings), logs, unreadable)


def _scan(log: LogFile, sightings: Sightings, claims: IdleClaims) -> bool:
    lines, is_log = 0, False
    for data in chunks(log.path):
        piece = Piece(log, data, lines)
        is_log |= _find_signs(piece, sightings)
        is_log = is_log or any(map(time_of, data[:8192].splitlines()))
        claims.feed(piece)
        lines += data.count(b"\n")
    return is_log


def _find_signs(piece: Piece, sightings: Sightings) -> bool:
    any_found = False
    for sign in SIGNS:
        places: dict[tuple[bytes | None, ...], list[int]] = {}
        if (first := piece.data.find(sign.needle)) >= 0:
            for found in sign.pattern.finditer(piece.data, first):
                places.setdefault(found.groups(), []).append(found.start())
        for details, at in places.items():
            any_found = True
            sighting = sightings.entry(sign.kind, piece.log, details)
            sighting.count += len(at)
            sighting.first = sighting.first or piece.line(at[0])
            sighting.last = piece.line(at[-1])
            sighting.quotes += map(piece.quote, at[: QUOTES - len(sighting.quotes)])
    return any_found
