"""`crosswind diagnose` on logs as administrators send them."""

import bz2
import gzip
import io
import json
import lzma
import os
import tarfile
import zipfile
from email.message import EmailMessage

import pytest

from crosswind.cli.main import main
from crosswind.diagnose import archives

BLOCKED = (
    "{} attempt to connect to <10.0.0.7:9696> failed: No route to host (connect errno = 113).\n"
)
IDLE = "{} slot2: Changing activity: Busy -> Idle\n"
BUSY = "{} slot2: Changing activity: Idle -> Busy\n"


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


def story(stamp=lambda time: f"03/17/26 {time}"):
    """A blocked port, and a claim that is idle for 420 s."""
    times = zip((IDLE, BLOCKED, BUSY), ("12:00:00", "12:00:09", "12:07:00"), strict=True)
    return "".join(line.format(stamp(time)) for line, time in times)


STORY = story().encode()


def assert_is_the_story(found, *hosts):
    told = [(each["cause"], each["host"]) for each in found["findings"]]
    assert told == [(cause, host) for cause in ("blocked-port", "idle-claim") for host in hosts]
    assert "for 420 s" in found["findings"][-1]["summary"]


def tarred(name, content=STORY):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zipped(name, content=STORY):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def mailed(attachment):
    mail = EmailMessage()
    mail["Subject"] = "Jobs stay idle"
    mail.set_content("The logs are attached.")
    mail.add_attachment(attachment, "application", "gzip", filename="n4.tgz")
    return bytes(mail)


def journal():
    return "".join(
        json.dumps(
            {
                "__REALTIME_TIMESTAMP": f"{1773748800 + seconds}000000",
                "_HOSTNAME": "n4",
                "SYSLOG_IDENTIFIER": "htcondor",
                "MESSAGE": line.format("").strip(),
            }
        )
        + "\n"
        for seconds, line in ((0, IDLE), (9, BLOCKED), (420, BUSY))
    )


FORMS = {
    "n4/StartLog.1.xz": lzma.compress(STORY),
    "n4/StartLog.old.bz2": bz2.compress(STORY),
    "n4/StartLog-20260318.zst": archives.zstd.compress(STORY),
    "logs.tar.gz": gzip.compress(tarred("./n4/StartLog")),
    "n4.tar.xz": lzma.compress(tarred("var/log/condor/StartLog")),
    "ticket.zip": zipped("n4/StartLog.gz", gzip.compress(STORY)),
    "nested.tar": tarred("inner.zip", zipped("n4/log/StartLog")),
    "report.eml": mailed(gzip.compress(tarred("StartLog"))),
    "case-7/n4/var/log/condor/StartLog": STORY,
    "n4/little-endian": story().encode("utf-16-le"),
    "n4/big-endian": story().encode("utf-16-be"),
    "n4/hole-first": bytes(3_000_001) + STORY,
    "n4/hole-within": STORY.replace(b"\n", b"\n" + bytes(61), 1),
    "n4/carriage-returns": STORY.replace(b"\n", b"\r"),
    "n4/titled": b"StartLog of Tuesday\n\n" + STORY.replace(b"\n", b"\n\n"),
    "n4/day-first": story(lambda time: f"17/03/26 {time}"),
    "n4/dotted": story(lambda time: f"17.03.2026 {time}"),
    "n4/year-first": story(lambda time: f"2026/03/17 {time}"),
    "n4/iso": story(lambda time: f"2026-03-17T{time}+0100"),
    "n4/ctime": story(lambda time: f"Tue Mar 17 {time} 2026"),
    "n4/epoch": story(lambda time: str(1773748800 + int(time[3:5]) * 60 + int(time[6:]))),
    "n4/grepped": story(lambda time: f"/var/log/condor/StartLog:03/17/26 {time}"),
    "messages": story(lambda time: f"Mar 17 {time} n4 htcondor[7]:"),
    "syslog": story(lambda time: f"2026-03-17T{time}.5+00:00 n4 htcondor:"),
    "journal.txt": story(lambda time: f"Mar 17 {time} n4 condor_master[7]: 03/17/26 {time}"),
    "journal.json": journal(),
}


@pytest.mark.parametrize("name", FORMS)
def test_log_gives_the_plain_files_findings(diagnosed, name):
    found = diagnosed({name: FORMS[name]})

    assert_is_the_story(found, "n4")
    assert found["doubts"] == found["unreadable"] == []


def test_hosts_in_one_syslog_are_kept_apart_and_other_programs_are_left_out(diagnosed):
    log = IDLE.format("Mar 17 12:00:00 n4 htcondor[7]:")
    log += "Mar 17 12:05:00 n4 rsync[9]: write failed: No space left on device\n"
    log += BUSY.format("Mar 17 12:10:00 n5 htcondor[7]:")

    assert diagnosed({"messages": log})["findings"] == []


def test_several_paths_and_standard_input_are_one_pool(written, capsys, monkeypatch):
    top = written({"n4/StartLog": STORY, "n5/StartLog": STORY, "n6/StartLog": STORY})
    piped = io.BufferedReader(io.BytesIO(gzip.compress(tarred("n3/StartLog"))))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))

    assert main(["diagnose", "-", str(top / "n4"), str(top / "n5/StartLog"), "--json"]) == 0
    assert_is_the_story(json.loads(capsys.readouterr().out), "n3", "n4", "n5")


def test_linked_folder_is_read_once_and_every_other_file_is_accounted_for(
    diagnosed, tmp_path, tmp_path_factory
):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "StartLog").write_bytes(STORY)
    (tmp_path / "n4").symlink_to(elsewhere)
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "gone").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe")

    found = diagnosed(
        {"core": bytes(range(256)) * 9, "empty": b"", "logs.7z": b"7z\xbc\xaf'", "notes": "Hi\n"}
    )

    assert_is_the_story(found, "n4")
    assert {each["file"]: each["reason"].split(" and")[0] for each in found["skipped"]} == {
        "core": "no time stamp",
        "empty": "empty",
        "gone": "No such file or directory",
        "logs.7z": "packed by 7z, RAR or lz4; unpack it first",
        "loop": "already read as .",
        "notes": "no time stamp",
        "pipe": "a socket, a pipe or a device",
    }


def test_archives_past_the_limits_are_named(diagnosed, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 1 << 20)
    deep = STORY
    for _ in range(archives.MAX_LAYERS + 1):
        deep = gzip.compress(deep)

    found = diagnosed({"Log": STORY, "deep": deep, "large": gzip.compress(bytes(2 << 20))})

    assert [each["reason"] for each in found["skipped"]] == [
        "packed more than 5 layers deep; unpack it first",
        "unpacks to more than 1 MiB; unpack it first",
    ]


@pytest.mark.parametrize("name", [name for name in FORMS if "." in name])
def test_file_that_is_cut_short_or_damaged_never_ends_the_reading(diagnosed, name):
    whole = FORMS[name] if isinstance(FORMS[name], bytes) else FORMS[name].encode()
    files = {f"a/cut{n}": whole[:n] for n in range(1, min(len(whole), 900), 13)}
    files |= {f"a/bad{n}": whole[:n] + b"\xff" + whole[n + 1 :] for n in range(0, 400, 7)}

    found = diagnosed({**files, "z/Log": STORY})

    assert "z" in {each["host"] for each in found["findings"]}
