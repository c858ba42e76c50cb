"""What the suites ask of a dialect, against the systems' own headers and real daemons."""

import errno
import re
from pathlib import Path

import pytest

from crosswind.builds.mingw import COMPILER
from crosswind.condor.posix import PosixDialect
from crosswind.condor.windows import WindowsDialect
from crosswind.model import shipped
from crosswind.system import programs

from ..commands import command
from .packages import STANDINS

NAMES = {
    "refused": "ECONNREFUSED",
    "reset": "ECONNRESET",
    "timed out": "ETIMEDOUT",
    "unreachable": "EHOSTUNREACH",
    "no route": "ENETUNREACH",
}
#: The tests whose outcome hangs on the execute host's name or port.
SENSITIVE = [
    "test_pool_without_dns_names_its_hosts_by_address",
    "test_no_dns_without_a_domain_says_what_is_missing",
    "test_one_open_port_on_each_host_is_enough_for_a_job",
    "test_job_waits_while_the_execute_host_drops_inbound_9618",
    "test_address_file_describes_its_daemon_until_a_clean_exit",
    "(test_job_runs_from_behind_nat and forward_a_port-forward_a_port)",
]


def test_linux_error_numbers_are_the_kernels():
    assert PosixDialect.errno == {what: getattr(errno, name) for what, name in NAMES.items()}


@pytest.mark.slow
def test_windows_error_numbers_are_winsocks():
    names = {**NAMES, "unreachable": "ETIMEDOUT"}
    source = "#include <winsock2.h>\n" + "".join(f"@ WSA{name}\n" for name in names.values())
    expanded = programs.run([programs.require(*COMPILER), "-E", "-P", "-"], stdin=source.encode())
    sums = re.findall(r"(?m)^@ (.*)", expanded.text)
    numbers = [sum(map(int, re.findall(r"\d+", each))) for each in sums]
    assert WindowsDialect.errno == dict(zip(names, numbers, strict=True))


def test_no_suite_spells_out_an_error_number():
    spelled = re.compile(r"""log\(.*errno[ ?=is]*\d""")
    files = Path(shipped.SUITES).rglob("*.py")
    assert [file.name for file in files if spelled.search(file.read_text())] == []


@pytest.mark.slow
def test_suites_hold_under_a_windows_machines_network_settings(tmp_path):
    selection = f"linux-x86_64 and ({' or '.join(SENSITIVE)})"
    options = ("-k", selection, "-p", "borrowed_network", "-n", 0, "--out=out")
    ran = command(tmp_path, "crosswind", "run", *options, PYTHONPATH=str(STANDINS))
    outcomes = [each["outcome"] for each in ran.record["results"]]
    assert outcomes == ["passed"] * len(SENSITIVE), ran.stdout
