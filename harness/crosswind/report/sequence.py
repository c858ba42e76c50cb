"""Lays a history out as a sequence diagram: a lane for each host, and time running down."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from crosswind.report.story import Moment

_MARGIN, _LANE, _TOP, _ROW = 70, 270, 52, 24
_MAX_LANES, _MAX_ROWS = 8, 160
_OTHERS = "other hosts"


@dataclass(frozen=True)
class Row:
    y: int
    #: Since the first event.
    seconds: float
    #: "arrow", "broken", "fault", "healed", or the kind of a note on one lane.
    style: str
    text: str
    x: int = 0
    to_x: int = 0


@dataclass(frozen=True)
class Diagram:
    width: int
    height: int
    lanes: dict[str, int]
    rows: list[Row]


def _ends(moment: Moment) -> list[str]:
    event = moment.event
    return [event.host, *([str(event.detail.get("target"))] if event.kind == "connection" else [])]


def _row(moment: Moment, lanes: dict[str, int], y: int, start: float) -> Row:
    event, detail = moment.event, moment.event.detail
    xs = [lanes.get(host, lanes.get(_OTHERS, _MARGIN)) for host in _ends(moment)]
    style, text = event.kind, event.text
    if event.kind == "connection":
        state = event.text.rpartition("(")[2].rstrip(")")
        style = "broken" if state in ("reset", "unanswered") else "arrow"
        text = str(detail.get("name", ""))
        text += f" to port {detail.get('port')}" if detail.get("command") is None else ""
        text += f" ({state})" if style == "broken" else ""
        # Through CCB the command travels against the direction of the connection.
        xs = xs[::-1] if detail.get("reverse") else xs
    elif event.kind == "fault" and detail.get("step") == "healed":
        style = "healed"
    text += f" \u00d7{moment.times}" if moment.times > 1 else ""
    return Row(y, event.time - start, style, text, xs[0], xs[-1])


def diagram(moments: Sequence[Moment]) -> Diagram | None:
    if not moments:
        return None
    activity = Counter(host for moment in moments for host in _ends(moment) if host)
    busiest = {host for host, _ in activity.most_common(_MAX_LANES)}
    names = [host for host in activity if host in busiest] + [_OTHERS] * (
        len(activity) > _MAX_LANES
    )
    lanes = {name: _MARGIN + _LANE // 2 + _LANE * number for number, name in enumerate(names)}
    start, head = moments[0].event.time, _MAX_ROWS // 2
    left_out = len(moments) - _MAX_ROWS
    rows: list[Row] = []
    for number, moment in enumerate(moments):
        y = _TOP + _ROW * len(rows)
        if left_out <= 1 or not head <= number < head + left_out:
            rows.append(_row(moment, lanes, y, start))
        elif number == head:
            words = f"{left_out} more events are in history.jsonl"
            rows.append(Row(y, moment.event.time - start, "gap", words))
    width = _MARGIN + _LANE * max(len(names), 3) + 60
    return Diagram(width, _TOP + _ROW * len(rows), lanes, rows)
