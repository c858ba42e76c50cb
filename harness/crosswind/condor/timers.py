"""The intervals that a lab shortens. Time-outs and lifetimes keep HTCondor's defaults."""

import math
import re
from collections.abc import Mapping
from typing import Any

from crosswind.model.results import TimerRecord
from crosswind.model.variants import Timers

#: Each knob's default and its value in a lab, in seconds.
SHORTENED = {
    "UPDATE_INTERVAL": (300, 2),
    "POLLING_INTERVAL": (5, 1),
    "MASTER_UPDATE_INTERVAL": (300, 5),
    "NEGOTIATOR_INTERVAL": (60, 1),
    "NEGOTIATOR_CYCLE_DELAY": (20, 1),
    "NEGOTIATOR_MIN_INTERVAL": (5, 1),
    "SCHEDD_INTERVAL": (300, 5),
    "SCHEDD_MIN_INTERVAL": (5, 1),
    "RECONNECT_BACKOFF_CEILING": (300, 2),
    "MASTER_BACKOFF_CONSTANT": (9, 1),
    "MASTER_BACKOFF_CEILING": (3600, 5),
}
#: Of those, and of the ones that chaos shortens too.
DEFAULTS = {
    **{knob: default for knob, (default, _) in SHORTENED.items()},
    "CLASSAD_LIFETIME": 900,
    "NEGOTIATOR_UPDATE_INTERVAL": 300,
    "ALIVE_INTERVAL": 300,
    "REQUEST_CLAIM_TIMEOUT": 1800,
    "TCP_KEEPALIVE_INTERVAL": 360,
    "CCB_RECONNECT_TIME": 60,
    "CCB_POLLING_INTERVAL": 20,
    "CCB_POLLING_MAX_INTERVAL": 600,
    "CCB_TIMEOUT": 300,
    "DEAD_COLLECTOR_MAX_AVOIDANCE_TIME": 3600,
    "MACHINEMAXVACATETIME": 600,
    "KILLING_TIMEOUT": 30,
}
_TIMER = re.compile(r".*(INTERVAL|TIMEOUT|TIME|DELAY|DURATION|WORKLIFE|BACKOFF_C[A-Z]+|PERIOD)")


def lab_timers(timers: Timers) -> dict[str, int]:
    return {knob: value for knob, (_, value) in SHORTENED.items() if timers == "short"}


def without_intervals(knobs: Mapping[str, Any]) -> dict[str, Any]:
    """For `--timers default`, which undoes what a topology does to those same intervals."""
    return {name: value for name, value in knobs.items() if name.upper() not in SHORTENED}


def timer_records(knobs: Mapping[str, Mapping[str, Any]]) -> list[TimerRecord]:
    """The timers among the knobs of each host or role. Of two spellings, the later holds."""
    holders: dict[tuple[str, int | str], list[str]] = {}
    for host, own in knobs.items():
        for knob, value in {name.upper(): value for name, value in own.items()}.items():
            if _TIMER.fullmatch(knob):
                holders.setdefault((knob, _seconds(str(value))), []).append(host)
    return [
        TimerRecord(
            knob=knob,
            default=DEFAULTS.get(knob.rpartition(".")[2]),
            value=value,
            hosts=hosts if len(hosts) < len(knobs) else [],
        )
        for (knob, value), hosts in holders.items()
    ]


def _seconds(value: str) -> int | str:
    """Sites write `5 * $(MINUTE)`. Any other expression is recorded as it stands."""
    is_product = re.fullmatch(r"[\s(]*\d{1,9}(?:[\s()]*\*[\s(]*\d{1,4}){0,2}[\s)]*", value)
    return math.prod(map(int, re.findall(r"\d+", value))) if is_product else value
