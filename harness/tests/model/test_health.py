"""The health scan, on lines as HTCondor and the sanitizers write them."""

import pytest

from crosswind.condor.health import deaths, sanitizer_failures
from crosswind.condor.sanitizers import parse_reports
from crosswind.model.failures import Failure, tell_with_stacks


def scan(name, *lines, planned=(), **more):
    text = "".join(f"12/25/26 14:07:14.024 (pid:41) {line}\r\n" for line in lines)
    return deaths("worker", {name: text}, planned, **more)


@pytest.mark.parametrize(
    ("lines", "planned", "found"),
    [
        (["The STARTD (pid 9) exited with status 0"], [], []),
        (
            ["The STARTD (pid 9) exited with status 0", "restarting /s/condor_startd in 2 seconds"],
            [],
            ["exit"],
        ),
        (["The STARTD (pid 9) exited with status 4"], [], ["exit"]),
        (["The STARTD (pid 9) died due to signal 9 (Killed)"], [9], []),
        (["The STARTD (pid 9) died due to signal 9 (Killed)"], ["startd"], []),
        (["The STARTD (pid 9) died due to signal 9 (Killed)"], [8, "schedd"], ["exit"]),
        (["The STARTD (pid 9) died due to signal 11 (Segmentation fault)"], [9], ["crash"]),
        (["The STARTD (pid 9) died due to signal 11 (Segmentation fault)"], ["startd"], []),
    ],
)
def test_only_a_planned_exit_is_excused(lines, planned, found):
    assert [each.kind for each in scan("MasterLog", *lines, planned=planned)] == found


# The formats are those of masterDaemon.cpp, startd_main.cpp, schedd.cpp, dedicated_scheduler.cpp
# and exception_handling.WINDOWS.cpp. posix.WINDOWS.cpp calls a status a signal only if it is one of
# 22 exceptions, so that heap corruption (0xC0000374) and abort() (0xC0000409) are plain exits.
VIOLATION = "exception -1073741819 ACCESS_VIOLATION"
WINDOWS_CRASHES = [
    ("MasterLog", f"The STARTD (pid 41) died due to {VIOLATION}", "startd"),
    ("MasterLog", "The SCHEDD (pid 41) exited with status -1073740940", "schedd"),
    ("StartLog", f"Starter pid 41 died on signal -1073741819 ({VIOLATION})", "starter"),
    ("StartLog", "Starter pid 41 exited with status -1073740791", "starter"),
    ("SchedLog", f"Shadow pid 41 died with {VIOLATION}", "shadow"),
    ("SchedLog", "Shadow pid 41 died with exception -1073741571 STACK_OVERFLOW", "shadow"),
    ("SchedLog", "Shadow pid 41 for job 1.0 exited with status -1073740940", "shadow"),
    ("SchedLog", "Shadow pid 41 exited with status -1073740940", "shadow"),
    ("SchedLog", f"Local starter pid 41 died with {VIOLATION}", "starter"),
    ("StarterLog.slot1_1", "Intercepting an unhandled exception.", "starter"),
    ("ShadowLog", "(1.0) (41): Intercepting an unhandled exception.", "shadow"),
    ("MasterLog", "Intercepting an unhandled exception.", "master"),
]


@pytest.mark.parametrize(("log", "line", "daemon"), WINDOWS_CRASHES)
def test_each_windows_form_of_a_crash_is_a_crash_of_that_process(log, line, daemon):
    (failure,) = scan(log, line, backtrace=lambda pid: f"stack of {pid}")

    assert (failure.kind, failure.daemon, failure.stack) == ("crash", daemon, "stack of 41")
    assert scan(log, line, planned=[daemon]) == []


def test_windows_process_that_was_told_to_stop_may_not_make_a_bad_access():
    assert scan("SchedLog", f"Shadow pid 41 died with {VIOLATION}", planned=[41]) != []
    assert scan("StartLog", "Starter pid 41 died on signal 11", planned=[41]) != []


@pytest.mark.parametrize(
    ("log", "line"),
    [
        ("StartLog", "Starter pid 41 exited with status 0"),
        ("StartLog", "Starter pid 41 died on signal 9 (signal 9 (Killed))"),
        ("SchedLog", "Shadow pid 41 for job 1.0 exited with status 100"),
        ("StarterLog.slot1_1", "Process exited, pid=41, status=-1073741819"),
    ],
)
def test_ordinary_end_of_a_child_and_crash_of_a_job_are_no_crash(log, line):
    assert scan(log, line) == []


def test_without_a_core_the_stack_is_the_one_in_the_log():
    frames = "/lib/libcondor_utils.so(dprintf_dump_stack+0x28)[0x7f01]\ncondor_starter(+0x4e)[0x5a]"
    log = f"Stack dump for process 41 at timestamp 1 (2 frames)\n{frames}\n12/25/26 14:07:15 next\n"

    (failure,) = deaths("worker", {"StarterLog.slot1_1": log}, [])

    assert (failure.kind, failure.daemon, failure.stack) == ("crash", "starter", frames)


UBSAN = """\
/usr/src/a.cpp:7:3: runtime error: load of misaligned address 0x5020000001f{0}
    #0 0x55d1  (/opt/condor/sbin/condor_startd+0x11) (BuildId: 0a)

SUMMARY: UndefinedBehaviorSanitizer: undefined-behavior /usr/src/a.cpp:7:3
"""
ASAN = """\
=================================================================
==condor_startd==9==ERROR: AddressSanitizer: heap-use-after-free on address 0x5020 at pc 0x55d2
READ of size 4 at 0x5020 thread T0
    #0 0x55d2  (/opt/condor/sbin/condor_startd+0x22)

SUMMARY: AddressSanitizer: heap-use-after-free (/opt/condor/sbin/condor_startd+0x22)
Shadow bytes around the buggy address:
"""


def test_each_mistake_that_a_sanitizer_finds_is_one_failure():
    reports = parse_reports("sanitizer.condor_startd.8", UBSAN.format(1))
    reports += parse_reports("sanitizer.condor_startd.9", UBSAN.format(3) + ASAN)

    undefined, freed = sanitizer_failures("worker", reports, str.upper)

    assert [(each.pid, each.fatal) for each in reports] == [(8, False), (9, False), (9, True)]
    assert undefined.text == (
        "worker: in condor_startd, UBSan: a.cpp:7:3: load of misaligned address 0x..."
    )
    assert freed.text == "worker: in condor_startd, AddressSanitizer: heap-use-after-free"
    assert (freed.kind, freed.daemon) == ("sanitizer", "startd")
    assert freed.stack.startswith("READ OF SIZE 4")
    assert freed.stack.endswith("+0X22)")


def test_stack_follows_the_whole_message():
    crash = Failure("crash", "worker: it died", "worker", "startd", stack="#0 inner\n#1 outer")

    assert tell_with_stacks([crash, Failure("deadline", "no slots")]).splitlines() == [
        "worker: it died; the test then failed: no slots",
        "",
        "The stack of the startd on worker:",
        "#0 inner",
        "#1 outer",
    ]


def test_repeated_crash_shows_only_the_stack_from_its_core():
    crashes = [
        Failure("crash", "it died", "worker", "startd", stack=s) for s in ("raw", "#0 named")
    ]

    assert tell_with_stacks(crashes).splitlines()[2:] == [
        "The stack of the startd on worker:",
        "#0 named",
    ]


def test_crash_that_the_master_has_not_reported_yet_names_its_signal():
    log = "Caught signal 11: si_code=1\nStack dump for process 41 at timestamp 1 (0 frames)\n"

    (crash,) = deaths("submit", {"SchedLog": log}, planned=())

    assert (crash.kind, crash.seen) == ("crash", "a stack dump after signal 11")
