"""The readers of HTCondor's logs."""

import pytest

from crosswind.condor.events import EventKind, parse_events
from crosswind.condor.logs import parse_log
from crosswind.condor.redaction import redact
from crosswind.condor.transitions import parse_transitions


def log(*texts):
    return parse_log("".join(f"12/25/26 14:07:14.024 (pid:22) {text}\r\n" for text in texts))


def test_transitions_carry_over_what_a_line_leaves_out():
    transitions = parse_transitions(
        log(
            "slot1_1: Changing state: Owner -> Claimed",
            "slot2: Changing state: Owner -> Unclaimed",
            "slot1_1: Changing activity: Idle -> Busy",
            "slot1_1: Changing state and activity: Claimed/Busy -> Unclaimed/Idle",
        )
    )

    assert repr(transitions[2]) == "slot1_1 Claimed/Idle -> Claimed/Busy"
    assert [each.is_legal for each in transitions] == [True, True, True, False]


def test_event_that_is_still_being_written_is_left_out():
    whole = "022 (001.002.000) 2026-12-25 14:07:14.500Z Job disconnected\n    Socket closed\n...\n"

    (event,) = parse_events(whole + whole[:-5])

    assert (event.job, event.kind, event.time % 1) == ("1.2", EventKind.Disconnected, 0.5)


@pytest.mark.parametrize(
    "text",
    [
        '<10.0.0.1:9618>#1798#1#[Encryption="YES";CryptoMethods="AES";]SECRET',
        "<10.0.0.1:9618>#1798#1#SECRET",
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ4In0.SECRET",
        'TransferKey = "1#SECRET"',
        "-----BEGIN OPENSSH PRIVATE KEY-----\nSECRET\n-----END OPENSSH PRIVATE KEY-----",
    ],
)
def test_secret_is_redacted(text):
    secret = "0123456789abcdef" * 2

    cleaned = redact(f"before {text.replace('SECRET', secret)} after")

    assert secret not in cleaned
    assert cleaned.startswith("before ")
    assert cleaned.endswith(" after")
