"""`--reach`, `--knock-out` and `crosswind knockout`, on real daemons."""

import json
from contextlib import contextmanager
from dataclasses import replace

import pytest

from crosswind.model.errors import UsageError
from crosswind.model.platforms import LINUX_X86_64
from crosswind.probe.symbols import functions_of
from crosswind.system.cache import Cache

from ..commands import ON_X86_64, command, run_suite
from ..labs import lab_settings

SUITE = """
    def test_idle(lab, execute):
        assert execute.slots()

    def test_stopped(lab, execute):
        execute.stop()
        eventually(execute.slots, EMPTY, within=5)
"""
IDLE, STOPPED = (f"test_own.py::test_{name}[linux-x86_64]" for name in ("idle", "stopped"))
WITHDRAWS, UNUSED = "Resource::final_update", "Claim::alive"


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reach")
    ran = run_suite(folder, SUITE, "--reach", *ON_X86_64)
    assert ran.status == 0, ran.stdout + ran.stderr
    return folder


def test_reach_tells_which_test_called_what_and_a_knockout_is_caught_once(measured):
    rows = json.loads((measured / "out/reach.json").read_text())["functions"]
    tests = {(row["program"], row["name"]): row["tests"] for row in rows}
    assert tests["condor_startd", "Resource::final_update()"] == [STOPPED]
    assert tests["condor_collector", "main_init(int, char**)"] == [IDLE, STOPPED]
    assert tests["libcondor_utils", "SharedPortServer::HandleConnectRequest(int, Stream*)"]
    assert tests["condor_shadow", "main"] == []

    arguments = ("knockout", WITHDRAWS, "collector:CollectorUniverseStats::setMax", UNUSED)
    first = command(measured, "crosswind", *arguments, "--from=out", "--out=knocked")
    record = json.loads((measured / "knocked/knockouts.json").read_text())
    again = command(measured, "crosswind", *arguments, "--from=out", "--out=knocked")

    assert first.status == 0, first.stderr
    found = [(each["outcome"], each["caught_by"]) for each in record["knockouts"]]
    assert found == [("caught", STOPPED), ("survived", ""), ("not reached", "")]
    assert "caught 1 of 2 (50%) of the knockouts; 1 not reached" in first.stdout
    assert again.stdout == first.stdout
    assert json.loads((measured / "knocked/knockouts.json").read_text()) == record


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["knockout"], "name a function, or draw some"),
        (["knockout", "--sample=0"], "out of range"),
        (["knockout", "--sample=5", "--labs=0"], "out of range"),
        (["knockout", "--sample=5", "--shard=1/2"], "give --seed"),
        (["knockout", "--sample=5", "--from=nowhere"], "nowhere"),
        (["knockout", "--sample=5", "--from=x", "--build=debian:forky"], "--from takes"),
        (["knockout", "Claim::alife"], "did you mean 'Claim::alive'"),
        (["run", "--knock-out=Claim::alife"], "did you mean 'Claim::alive'"),
    ],
)
def test_bad_input_is_refused_before_any_test(tmp_path, arguments, said):
    ran = command(tmp_path, "crosswind", *arguments, "--out=out")

    assert (ran.status, said in ran.stderr) == (2, True), ran.stderr
    assert not list(tmp_path.glob("out/**/results.json"))


def test_build_without_symbols_is_refused_plainly(tmp_path):
    chosen = lab_settings()
    build = replace(chosen.supply.get("candidate", LINUX_X86_64), source="mine.deb")

    @contextmanager
    def with_a_bare_startd():
        with chosen._sandbox(build) as sandbox:
            sandbox.host.write("/usr/sbin/condor_startd", sandbox.host.read("/usr/bin/true"))
            yield sandbox.host

    with pytest.raises(UsageError, match=r"mine\.deb: there are no symbols in condor_startd, so"):
        functions_of(build, Cache(tmp_path), with_a_bare_startd)
