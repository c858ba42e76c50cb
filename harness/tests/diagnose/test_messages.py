"""Each shipped cause, from messages in HTCondor's wording."""

import re
import textwrap
from pathlib import Path

import pytest

from crosswind.diagnose.causes import load_causes

STAMP = "03/17/26 12:00:00"
STARTED = f"{STAMP} ** condor_startd (CONDOR_STARTD) STARTING UP\n"
REFUSED = "attempt to connect to <10.0.0.1:9618> failed: Connection refused (connect errno = 111)."


def _cases():
    for paragraph in Path(__file__).with_name("messages.txt").read_text().split("\n\n")[1:]:
        heading, _, log = paragraph.partition("\n")
        cause, _, words = heading.partition(": ")
        yield pytest.param(cause, words, re.sub(r"(?<!\S)@ ", f"{STAMP} ", log), id=cause)


CASES = list(_cases())


@pytest.mark.parametrize(("cause", "words", "log"), CASES)
def test_message_gives_its_cause_and_no_other(diagnosed, cause, words, log):
    found = diagnosed({"here/Log": log})["findings"]

    assert [each["cause"] for each in found] == [cause]
    assert words in found[0]["summary"]


def test_every_shipped_cause_has_a_message_and_is_in_the_manual():
    shipped = {cause.name for cause in load_causes().cause}
    manual = (Path(__file__).parents[3] / "docs/diagnose.md").read_text()

    assert {case.id for case in CASES} == shipped
    assert {name for name in shipped if f"`{name}`" not in manual} == set()
    assert {name for cause in load_causes().cause for name in cause.explains} <= shipped


@pytest.mark.parametrize("prefix", ["", "> > "])
def test_stamped_messages_give_the_same_causes_once_a_mail_has_wrapped_them(diagnosed, prefix):
    for cause, _, log in (case.values for case in CASES if case.values[2].startswith(STAMP)):
        lines = [
            prefix + part
            for line in log.splitlines()
            for part in textwrap.wrap(line, 70, break_long_words=False, break_on_hyphens=False)
        ]
        found = diagnosed({"mail.txt": "Hello,\n\n" + "\n".join(lines) + "\n\nThank you\n"})

        assert [each["cause"] for each in found["findings"]] == [cause], lines


def test_both_ends_and_the_stated_reason_are_given(diagnosed):
    denial = "PERMISSION DENIED to bob@test from host 10.0.0.2 for command 442 (REQUEST_CLAIM)"
    (found,) = diagnosed(
        {
            "n4/StartLog": f"{STAMP} {denial}, access level DAEMON: reason: not on the list\n",
            "ap/SchedLog": f"{STAMP} DaemonCore: command socket at <10.0.0.2:9618>\n",
        }
    )["findings"]

    assert (found["host"], found["source"], found["target"]) == ("n4", "ap", "n4")
    assert found["reason"] == "not on the list"


def test_daemon_whose_log_had_stopped_before_it_was_called_is_hung(diagnosed):
    log = f"{STARTED}{STAMP} DaemonCore: command socket at <10.0.0.4:4000>\n"
    tool = "03/17/26 12:09:00 condor_read(): timeout reading 5 bytes from <10.0.0.4:4000>.\n"

    (hung,) = diagnosed({"n4/StartLog": log, "ap/ToolLog": tool})["findings"]
    (busy,) = diagnosed({"n4/StartLog": log + "03/17/26 12:10:00 Alive\n"})["findings"]

    assert (hung["cause"], hung["host"]) == ("hung-daemon", "n4")
    assert (busy["cause"], busy["host"]) == ("no-answer", "ap")


@pytest.mark.parametrize(
    ("before", "times", "findings"),
    [
        ("", 1, 1),
        (STARTED, 1, 0),
        (STARTED, 2, 1),
        (STARTED * 2, 2, 0),
        (f"{STAMP} -\n" * 300, 1, 0),
    ],
    ids=["excerpt", "once", "twice", "once-a-start", "rotated"],
)
def test_what_every_pool_logs_now_and_then_is_no_finding(diagnosed, before, times, findings):
    found = diagnosed({"n4/StartLog": before + f"{STAMP} {REFUSED}\n" * times})

    assert len(found["findings"]) == findings


@pytest.mark.parametrize(("back", "findings"), [("12:00:20", 0), ("12:30:00", 1)])
def test_refusals_while_the_other_end_restarts_are_no_finding(diagnosed, back, findings):
    start = f"{STARTED}{STAMP} DaemonCore: command socket at <10.0.0.1:9618>\n"
    found = diagnosed(
        {
            "n4/StartLog": STARTED + f"{STAMP} {REFUSED}\n" * 5,
            "cm/MasterLog": start.replace("12:00:00", back),
        }
    )

    assert len(found["findings"]) == findings


def test_errors_without_a_known_cause_are_counted_apart_from_the_findings(diagnosed):
    odd = [f"{STAMP} Failed to polish widget {n} at <10.0.0.{n}:9618>\n" for n in range(3)]
    log = f"{STAMP} Daemon Log is logging: D_ALWAYS D_ERROR\n{STAMP} Cannot hum\n" + "".join(odd)

    found = diagnosed({"n4/StartLog": log})

    assert found["findings"] == []
    assert [(each["count"], each["line"]) for each in found["errors"]] == [(3, 3), (1, 2)]


def test_secrets_and_terminal_codes_in_a_log_are_not_printed(diagnosed):
    claim = "<10.0.0.4:9618>#1700000000#3#0123456789abcdef0123"
    found = diagnosed({"Log": f'{STAMP} ERROR "\x1b[2J {claim}" at line 1 in file a.cpp\n'})

    assert found["findings"][0]["cause"] == "fatal-error"
    assert not re.search("0123456789abcdef|x1b", str(found))
