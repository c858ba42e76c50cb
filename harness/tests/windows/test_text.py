"""The driver's pure parts. These need no Wine."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosswind.condor.logs import parse_log
from crosswind.model.errors import HarnessError
from crosswind.runtimes.windows import text
from crosswind.runtimes.windows.channel import decode_reply, encode_request
from crosswind.runtimes.windows.family import Sighting, ours

MAGIC = b"crosswind-reply-1\n"
FOLDER = "C:/Cross wind/crosswind-lab"


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.binary(max_size=20), max_size=4), st.binary(max_size=8))
def test_a_reply_counts_only_when_it_is_whole(fields, greeting):
    reply = greeting + MAGIC + encode_request(fields) + (5).to_bytes(4, "little")
    assert decode_reply(reply) == (fields, 5)
    assert [decode_reply(reply[:cut]) for cut in range(len(reply))] == [None] * len(reply)


@pytest.mark.parametrize(
    ("output", "code_page"),
    [
        ("żółć\r\n".encode(), 437),
        ("żółć\r\n".encode("utf-8-sig"), 437),
        ("żółć\r\n".encode("utf-16"), 437),
        ("żółć\r\n".encode("cp852"), 852),
        ("żółć\r\n".encode(), 65001),
    ],
)
def test_output_is_decoded_whichever_way_windows_wrote_it(output, code_page):
    assert text.decode_output(output, code_page) == "żółć\n"


def test_output_in_an_unknown_code_page_is_kept_as_far_as_it_can_be():
    assert text.decode_output(b"a\xff", 99999) == "a\ufffd"


def test_a_batch_file_is_run_through_cmd_with_its_words_quoted():
    line = text.command_line(["C:/a b/job.BAT", "plain", "a&b", "x=y", ""])
    assert line == r'cmd.exe /d /s /c ""C:\a b\job.BAT" plain "a&b" "x=y" """'


@pytest.mark.parametrize("word", ['"', "%PATH%", "a\nb"])
def test_a_word_that_cmd_would_change_is_refused(word):
    with pytest.raises(HarnessError, match="a batch file cannot be given"):
        text.command_line(["C:/job.bat", word])


def test_only_a_full_path_reaches_the_machine():
    assert text.long_path("C:/a/./b/../c/") == r"\\?\C:\a\c"
    for path in ("relative", "/tmp/x", "C:x", ""):
        with pytest.raises(HarnessError, match="not a full Windows path"):
            text.long_path(path)


def test_ordinary_users_get_what_the_mode_gives_others():
    assert text.permissions(0o600, folder=False) == "D:P(A;;FA;;;SY)(A;;FA;;;BA)"
    assert text.permissions(0o755, folder=True).endswith("(A;OICI;0x1200a9;;;BU)")
    assert text.permissions(0o777, folder=True).endswith("(A;OICI;0x1301bf;;;BU)")


def test_a_log_with_windows_line_ends_reads_the_same():
    log = "12/25/26 14:00:00.250 (pid:8) started\nand went on\n"
    assert parse_log(log.replace("\n", "\r\n")) == parse_log(log)


def seen(pid, parent, born, program, command=""):
    return Sighting.from_row([str(pid), str(parent), str(born), "0", "0", program, command])


def pids(everything, known=()):
    return [each.process.pid for each in ours(everything, [FOLDER], known)]


def test_ours_are_those_from_our_folder_and_their_descendants():
    everything = [
        seen(12, 8, 30, r"C:\Windows\system32\ping.exe"),
        seen(8, 4, 20, r"C:\Windows\system32\cmd.exe"),
        seen(4, 1, 10, r"c:\cross WIND\crosswind-lab\condor_master.exe"),
        seen(16, 1, 10, r"C:\condor\bin\condor_master.exe"),
        seen(20, 16, 20, r"C:\condor\bin\condor_startd.exe"),
        seen(24, 1, 10, r"C:\Cross wind\crosswind-lab2\condor_master.exe"),
    ]
    assert pids(everything) == [4, 8, 12]


def test_a_pid_that_has_passed_to_another_process_is_not_ours():
    master = seen(4, 1, 50, rf"{FOLDER}\condor_master.exe")
    older_orphan = seen(8, 4, 10, r"C:\Windows\explorer.exe")
    successor = seen(12, 1, 60, r"C:\Windows\notepad.exe")
    assert pids([master, older_orphan, successor], known=[(12, 40)]) == [4]
    assert pids([successor], known=[(12, 60)]) == [12]


def test_an_orphaned_script_is_ours_and_an_editor_that_shows_it_is_not():
    script = r'"C:\Cross wind\crosswind-lab\hook.bat"'
    hook = seen(4, 1, 10, r"C:\Windows\system32\cmd.exe", f"cmd.exe /Q /C {script} slot1")
    editor = seen(8, 1, 10, r"C:\Windows\notepad.exe", f"notepad /c {script}")
    assert pids([hook, editor]) == [4]
