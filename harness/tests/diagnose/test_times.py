"""First and last seen, `--since`, and dates that can be read in two ways."""

from datetime import datetime, timedelta

import pytest

from crosswind.cli.main import main

from .test_log_forms import BLOCKED, BUSY, IDLE

OVER_MIDNIGHT = {"Log": IDLE.format("06/02/26 23:59:58") + BUSY.format("07/02/26 00:00:01")}
ROTATED = {
    "n4/Log": BLOCKED.format("03/20/26 08:00:00") + BLOCKED.format("03/21/26 09:00:00"),
    "n4/Log.old": BLOCKED.format("02/15/26 07:00:00"),
}


def seen(found):
    return [(each["count"], each["first_seen"], each["last_seen"]) for each in found["findings"]]


def test_first_and_last_seen_span_the_rotated_files(diagnosed):
    assert seen(diagnosed(ROTATED)) == [(3, "2026-02-15 07:00:00", "2026-03-21 09:00:00")]


@pytest.mark.parametrize("since", ["2026-03-21", "2026/03/20 08:01", "2026-03-21t09:00:00"])
def test_since_leaves_out_what_came_before(diagnosed, since):
    found = diagnosed(ROTATED, "--since", since)

    assert seen(found) == [(1, "2026-03-21 09:00:00", "2026-03-21 09:00:00")]


def test_since_takes_an_age(diagnosed):
    stamps = [f"{datetime.now() - timedelta(hours=n):%Y-%m-%d %H:%M:%S}" for n in (3, 1)]

    found = diagnosed({"Log": "".join(map(BLOCKED.format, stamps))}, "--since", "2h")

    assert seen(found) == [(1, stamps[1], stamps[1])]


@pytest.mark.parametrize("since", ["04/03/26", "yesterday", "", "2026-13-01"])
def test_since_that_would_take_a_guess_is_refused(written, capsys, since):
    assert main(["diagnose", str(written(ROTATED)), "--since", since]) == 2
    assert "put the year first" in capsys.readouterr().err


def test_line_that_may_be_from_before_since_is_kept_and_said_to_be(diagnosed):
    found = diagnosed({"Log": BLOCKED.format("02/06/26 08:00:00")}, "--since", "2026-04-01")

    assert len(found["findings"]) == 1
    assert "may be from before --since" in found["doubts"][0]["text"]


def test_ambiguous_span_gets_a_message_and_no_finding_until_the_order_is_given(diagnosed):
    found = diagnosed(OVER_MIDNIGHT)
    assert found["findings"] == []
    assert "3 s or 2505603 s; say which with --dates" in found["doubts"][0]["text"]

    found = diagnosed(OVER_MIDNIGHT, "--dates", "day-first")
    assert found["findings"] == found["doubts"] == []

    assert (
        "2505603 s" in diagnosed(OVER_MIDNIGHT, "--dates", "month-first")["findings"][0]["summary"]
    )


def test_one_date_past_the_twelfth_settles_the_order(diagnosed):
    found = diagnosed({"Log": "28/01/26 10:00:00 Earlier\n" + OVER_MIDNIGHT["Log"]})

    assert found["findings"] == found["doubts"] == []


def test_cause_that_has_long_stopped_says_so_and_comes_last(diagnosed):
    old = "01/15/24 07:00:00 write failed: No space left on device\n"

    now, over = diagnosed({**ROTATED, "n4/Log.old": old})["findings"]

    assert (now["cause"], over["cause"]) == ("blocked-port", "full-disk")
    assert "it may be over, since the log goes on for 796 more day(s)" in over["summary"]
