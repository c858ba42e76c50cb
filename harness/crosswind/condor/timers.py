"""The intervals that every lab shortens. Time-outs and lifetimes keep HTCondor's defaults."""

from crosswind.model.results import TimerRecord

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


def timer_records() -> list[TimerRecord]:
    return [TimerRecord(knob=k, default=d, value=v) for k, (d, v) in SHORTENED.items()]
