"""The gate's options and subcommands, from the command line."""

import re

import pytest

from crosswind.cli.main import main
from crosswind.model.shipped import CHECKOUT

from ..commands import BIN, crosswind, ran, record, start
from .records import result, run

SITE_TEST = """
import pytest
from crosswind.testing import DEFAULT, all_have

@pytest.mark.applies(platforms=["linux-x86_64"])
@pytest.mark.config(SITE_ORDER="test", SCHEDD_INTERVAL=DEFAULT)
def test_site(lab, execute):
    assert execute.slots() == all_have(Rack="r7", TotalMemory=2000)
    assert lab.submit.knob("Rack") is None
    assert lab.submit.knob("SITE_ORDER") == "test"
"""


@pytest.mark.parametrize(("outcome", "status"), [("passed", 0), ("known", 1), ("error", 3)])
def test_compare(tmp_path, capsys, outcome, status):
    for name, each in (("old", "passed"), ("new", outcome)):
        (tmp_path / name).mkdir()
        run(result(each)).save(tmp_path / name)
    assert main(["compare", str(tmp_path / "old"), str(tmp_path / "new"), "--markdown"]) == status
    assert capsys.readouterr().out.startswith("## ")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("compare . .", "results.json: No such file"),
        ("merge . --out m", "no results.json"),
        ("merge . . --out m", ". is given twice"),
        ("merge . --out .", "is one of the shards"),
        ("run --base forky", "--base: it is for a package"),
        ("run --baseline debian:trixy", "--baseline: unknown source"),
        ("run --baseline debian:trixie --shard 1/2", "cannot be sharded"),
        ("run --shard-durations .", "without --shard"),
        ("run --config absent.conf", "absent.conf: No such file"),
    ],
)
def test_bad_usage_is_one_line_and_writes_nothing(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(tmp_path.iterdir())


def test_site_configuration_lies_between_crosswinds_and_the_tests(tmp_path):
    everywhere = "\ufeffcondor_host = cm.site.test\r\nsite_order = site\r\n"
    (tmp_path / "all.conf").write_bytes(everywhere.encode())
    (tmp_path / "ep.conf").write_text('Rack = "r7"\nSTARTD_ATTRS = Rack\nMEMORY = 2000\n')
    (tmp_path / "test_site.py").write_text(SITE_TEST)
    options = ["--config", "all.conf", "--config", "execute=ep.conf", "--out", "out"]
    done = start(BIN / "pytest", "test_site.py", *options, cwd=tmp_path)
    assert done.returncode == 0
    assert "the lab keeps its own CONDOR_HOST" in done.stdout
    assert len(ran(tmp_path / "out")) == 1
    kept = record(tmp_path / "out")
    assert kept["config_sha256"]
    fates = {each["knob"].upper(): (each["fate"], each["roles"]) for each in kept["site_config"]}
    assert (fates["CONDOR_HOST"], fates["RACK"]) == (("left out", []), ("kept", ["execute"]))
    (timers,) = [row["timers"] for row in kept["results"] if row["outcome"] == "passed"]
    assert {each["knob"]: each["value"] for each in timers} == {"SCHEDD_INTERVAL": 300}


def test_check_prints_the_fate_of_each_setting(tmp_path, capsys):
    text = "DAEMON_LIST = MASTER HAD\nMASTER_NEGOTIATOR_CONTROLLER = HAD\nDB_PASSWORD = hunter2"
    (tmp_path / "site.conf").write_text(text)

    assert main(["up", "single", "--check", f"--config=manager={tmp_path}/site.conf"]) == 0

    printed = capsys.readouterr().out
    assert "left out  DAEMON_LIST = MASTER HAD  (on cm)" in printed
    assert "dangling  MASTER_NEGOTIATOR_CONTROLLER = HAD" in printed
    assert "kept      DB_PASSWORD = [redacted]" in printed


@pytest.mark.slow
def test_configuration_that_stops_the_pool_is_bad_input(tmp_path):
    done = crosswind("run", "--set", "manager:MASTER_NEGOTIATOR_CONTROLLER=HAD", cwd=tmp_path)
    assert done.returncode == 2
    assert re.search("starts without your configuration.*controller daemon 'HAD'", done.stdout)


SECRET_TEST = """
import pytest

@pytest.mark.applies(platforms=["linux-x86_64"])
@pytest.mark.config(ApiToken="FAKESECRET1")
def test_leak(lab, execute):
    lab.submit.start_job(environment='"X=$(DB_PASSWORD)"').finish()
    assert execute.slots()[0]["Shown"] == execute.knob("AWS_SECRET_ACCESS_KEY")
"""


def test_secrets_stay_out_of_every_file_of_a_run(tmp_path):
    (tmp_path / "test_leak.py").write_text(SECRET_TEST)
    site = 'WORD = FAKESECRET2\nDB_PASSWORD = $(WORD)\nShown = "$(WORD)"\nSTARTD_ATTRS = Shown\n'
    (tmp_path / "site.conf").write_text(f"{site}ALL_DEBUG = D_FULLDEBUG D_CONFIG D_JOB D_MACHINE")
    options = ["--config=site.conf", "--set=AWS_SECRET_ACCESS_KEY=an FAKESECRET3", "--out=out"]

    assert crosswind("run", "test_leak.py", "-n0", *options, cwd=tmp_path).returncode == 1

    texts = {path: path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()}
    assert [path for path, text in texts.items() if b"FAKESECRET" in text] == []
    assert any(b"DB_PASSWORD = [redacted]" in text for text in texts.values())


DEBUG_TEST = """
import pytest

@pytest.mark.applies(platforms=["linux-x86_64"])
def test_debug(lab, execute):
    assert lab.submit.start_job().finish().starts == 1
    for host, daemon in ((execute, "startd"), (lab.submit, "schedd")):
        line = host.wait_for_log(daemon, "^DaemonCore: command socket at")
        assert line.pid == host.process(daemon).pid
        assert any(each.time % 1 for each in host.log(daemon))
    assert "(D_ALWAYS" in execute.logs.text("StartLog")
    assert "(D_ALWAYS" not in lab.submit.logs.text("SchedLog")
"""


def test_raised_debug_level_keeps_time_stamps_and_pids(tmp_path):
    (tmp_path / "test_debug.py").write_text(DEBUG_TEST)
    knobs = ["--set", "ALL_DEBUG=D_FULLDEBUG", "--set", "execute:STARTD_DEBUG=D_ALL"]
    done = crosswind("run", "test_debug.py", "-n0", *knobs, "--out", "out", cwd=tmp_path)
    assert done.returncode == 0
    assert len(ran(tmp_path / "out")) == 1


def test_configuration_that_htcondor_refuses_is_bad_input(tmp_path):
    (tmp_path / "site.conf").write_text("A = 1\nuse POLICY : No_Such_Policy\n")
    done = crosswind("run", "--config", "submit=site.conf", cwd=tmp_path)
    assert done.returncode == 2
    assert "refuses 'use POLICY : No_Such_Policy'" in done.stdout


def test_shards_merge_into_the_whole(tmp_path):
    selection = ["-k", "test_slot_reports_the_platform and not i686-vm", "-n", "0"]
    for index in (1, 2):
        done = crosswind("run", *selection, "--shard", f"{index}/2", "--out", index, cwd=tmp_path)
        assert done.returncode == 0
        assert len(ran(tmp_path / str(index))) == 1

    (tmp_path / "died").mkdir()
    assert crosswind("merge", 1, "died", "--out", "part", cwd=tmp_path).returncode == 3
    assert crosswind("merge", 1, 2, "--out", "whole", cwd=tmp_path).returncode == 0
    assert {each["platform"] for each in ran(tmp_path / "whole")} == {"linux-x86_64", "linux-i686"}
    assert (tmp_path / "whole/junit.xml").exists()


def test_guide_quotes_the_example_suite():
    guide = (CHECKOUT / "docs/writing-tests.md").read_text()
    example = "".join(
        path.read_text() for path in (CHECKOUT / "examples/own-suite").glob("[a-z]*.*")
    )
    quoted = re.findall(r"```(?:toml|python)\n(.*?)```", guide, re.DOTALL)
    assert quoted
    assert [block for block in quoted if block not in example] == []
