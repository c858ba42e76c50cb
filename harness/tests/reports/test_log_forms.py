"""`crosswind diagnose` on logs as administrators send them."""

import gzip
import json

import pytest

from crosswind.cli.main import main

BLOCKED = (
    "{} attempt to connect to <10.0.0.7:9696> failed: No route to host (connect errno = 113).\n"
)
IDLE = "{} slot2: Changing activity: Busy -> Idle\n"
BUSY = "{} slot2: Changing activity: Idle -> Busy\n"


@pytest.fixture
def diagnosed(tmp_path, capsys):
    def diagnose(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        assert main(["diagnose", str(tmp_path), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return diagnose


@pytest.mark.parametrize("stamp", ["3/17 12:16:22", "03/17/26 12:16:22.120", "2026-03-17 12:16:22"])
@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("ap/ShadowLog", str.encode),
        ("from a ticket.txt", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("ShadowLog.old.gz", lambda text: gzip.compress(text.encode())),
        ("excerpt", lambda text: text.encode("utf-16")),
        ("ShadowLog", lambda text: b"caf\xe9 " + text.encode().rstrip()),
    ],
)
def test_every_form_of_a_log_gives_the_same_finding(diagnosed, stamp, name, encode):
    (finding,) = diagnosed({name: encode(f"{stamp} Starting\n" + BLOCKED.format(stamp))})[
        "findings"
    ]

    assert (finding["cause"], finding["port"]) == ("blocked-port", 9696)
    assert finding["lines"] == [{"file": name, "line": 2, "text": BLOCKED.format(stamp).strip()}]


def test_idle_claim_is_followed_through_rotation_and_new_year(diagnosed):
    found = diagnosed(
        {
            "ep/StartLog.old": IDLE.format("12/31 23:50:00"),
            "ep/StartLog": BUSY.format("1/1 00:07:00"),
        }
    )

    assert "sat Claimed/Idle for 1020 s" in found["findings"][0]["summary"]


def test_claim_that_is_still_idle_counts_until_the_log_ends(diagnosed):
    brief = IDLE.format("3/17 12:00:00") + BUSY.format("3/17 12:00:30")
    assert diagnosed({"StartLog": brief + "3/17 13:00:00 Later\n"})["findings"] == []

    found = diagnosed({"StartLog": brief + IDLE.format("3/17 12:50:00") + "3/17 13:00:00 Later\n"})
    assert "for 600 s" in found["findings"][0]["summary"]


def test_line_across_the_end_of_a_chunk_is_found_once(diagnosed):
    filler = "3/17 12:16:22 " + "x" * 49 + "\n"
    before = (1 << 20) // len(filler) - 1

    (finding,) = diagnosed({"Log": filler * before + BLOCKED.format("3/17 12:16:22")})["findings"]

    assert (finding["count"], finding["lines"][0]["line"]) == (1, before + 1)


def test_damaged_archive_is_read_as_far_as_it_goes_and_named(diagnosed):
    text = BLOCKED.format("3/17 12:16:22") + "".join(f"3/17 12:16:23 {n}\n" for n in range(9999))

    found = diagnosed({"ShadowLog.gz": gzip.compress(text.encode())[:-400]})

    assert found["findings"][0]["cause"] == "blocked-port"
    assert found["unreadable"][0].startswith("ShadowLog.gz: damaged")


def test_it_says_when_it_finds_nothing_and_when_there_is_no_log(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("no time stamp here\n")
    assert main(["diagnose", str(tmp_path)]) == 2
    assert "no HTCondor log" in capsys.readouterr().err

    (tmp_path / "SchedLog").write_text("3/17 12:16:22 Sent ad to central manager\n")
    assert main(["diagnose", str(tmp_path)]) == 0
    assert "Nothing found" in capsys.readouterr().out
