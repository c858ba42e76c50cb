"""What a crash, a sanitizer's report and `--pcap` leave in the record and in the evidence."""

import re
import shutil
import subprocess

import pytest

from ..commands import ON_X86_64, command, run_suite

CRASH = """
    @pytest.mark.requirement("ADS-01")
    @pytest.mark.topology("single")
    def test_crash(execute):
        execute.host.signal(execute.process("startd").pid, "SEGV")
        execute.wait_for_log("master", "died due to signal 11")
"""

MISTAKES = """
#include <limits.h>
#include <stdlib.h>
int overflow(int n) { return n + INT_MAX; }
int read_freed(int *freed) { return *freed; }
int main(int count, char **words) {
    int *number = malloc(sizeof(int));
    free(number);
    return overflow(count) + read_freed(number);
}
"""


def needs(*programs):
    missing = [each for each in programs if not shutil.which(each)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)}")


@needs("gdb", "tcpdump")
def test_crash_leaves_its_core_its_backtrace_and_the_traffic(tmp_path):
    ran = run_suite(tmp_path, CRASH, *ON_X86_64, "--pcap")

    result = ran.result("ADS-01")
    evidence = ran.out / result["evidence"]
    (core,) = evidence.glob("*/core")
    backtrace = core.with_name("core.backtrace.txt").read_text()
    assert ran.status == 1
    assert re.search(r"^#\d+ +DaemonCore::Driver\(\)", backtrace, re.MULTILINE)
    assert [(f["kind"], f["stack"]) for f in result["failures"]] == [("crash", backtrace)]
    assert "DaemonCore::Driver" in result["message"]
    assert "DaemonCore::Driver" in (ran.out / "report.html").read_text()
    assert core.read_bytes().startswith(b"\x7fELF")
    assert core.stat().st_mode & 0o777 == 0o600
    with (evidence / "router.pcap").open("rb") as capture:
        packets = subprocess.check_output(["tcpdump", "-nr", "-"], stdin=capture, text=True)
    assert re.search(r"10\.77\.1\.\d+\.\d+ > 10\.77\.1\.\d+\.9618: Flags \[S\]", packets)


@needs("gcc", "addr2line")
def test_sanitizers_report_fails_a_test_that_saw_nothing_wrong(tmp_path):
    (tmp_path / "tool.c").write_text(MISTAKES)
    flags = ["-g", "-fsanitize=address,undefined", "-static-libasan", "-static-libubsan"]
    subprocess.run(["gcc", *flags, "tool.c", "-o", "condor_who"], cwd=tmp_path, check=True)
    suite = """
        @pytest.mark.requirement("ADS-01")
        @pytest.mark.topology("single")
        def test_tool(execute):
            execute.try_tool("condor_who", user=execute.host.user)
    """

    ran = run_suite(tmp_path, suite, *ON_X86_64, "--replace=condor_who")

    result = ran.result("ADS-01")
    undefined, freed = result["failures"]
    assert (ran.status, undefined["kind"], freed["kind"]) == (1, "sanitizer", "sanitizer")
    assert "in condor_who, UBSan: tool.c:4:32: signed integer overflow" in undefined["text"]
    assert freed["text"].endswith("in condor_who, AddressSanitizer: heap-use-after-free")
    assert "#0 overflow at tool.c:4" in result["message"]
    assert "#0 read_freed at tool.c:5" in result["message"]
    (kept,) = (ran.out / result["evidence"]).glob("*/sanitizer.condor_who.*")
    assert "#1 main at tool.c:9" in kept.read_text()


def test_slowdown_stretches_a_deadline_and_is_in_the_record(tmp_path):
    suite = """
        import time

        @pytest.mark.requirement("ADS-01")
        @pytest.mark.topology("single")
        @pytest.mark.unstarted
        def test_late(lab):
            due = time.monotonic() + 2
            eventually(lambda: time.monotonic() > due, True, within=0.1)
    """

    ran = run_suite(tmp_path, suite, *ON_X86_64, "--slowdown=50")

    assert (ran.status, ran.record["slowdown"]) == (0, 50)
    assert "--slowdown=50.0" in ran.record["options"]


@pytest.mark.parametrize("factor", ["0", "0.5", "nan", "inf"])
def test_slowdown_out_of_range_is_refused(tmp_path, factor):
    ran = command(tmp_path, "crosswind", "run", f"--slowdown={factor}")

    assert (ran.status, "give 1 to 100" in ran.stderr) == (2, True)
