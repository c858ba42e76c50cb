"""From an empty cache to a verdict, for somebody who has neither root nor a container engine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from crosswind.builds.toxiproxy import prepare_toxiproxy
from crosswind.model.results import load_run
from crosswind.system.cache import Cache

from ..runtimes.subjects import debian
from .developer import COMMAND, UID, developer, succeed

pytestmark = pytest.mark.slow

_BUILD = "from tests.runtimes.subjects import debian; print(debian().root)"
_ONE_TEST = ("-k", "test_slot_reports_the_platform_of_its_host", "-n", "0")
_FAULTS = Path(__file__).parents[1] / "faults"
_CONTRACT = Path(__file__).parents[1] / "runtimes/test_contract.py"


@pytest.fixture(scope="module")
def someone():
    kept = os.getenv("CROSSWIND_TEST_HOME")
    with developer(prepare_toxiproxy(Cache(), print), kept_home=kept) as made:
        assert "using the namespace runtime" in succeed(made.python(*COMMAND, "setup"))
        yield made


def smoke(someone):
    shutil.rmtree(someone.home / "smoke", ignore_errors=True)
    succeed(someone.python(*COMMAND, "run", "--out", "smoke"))
    return load_run(someone.home / "smoke")


def test_smoke_passes(someone):
    run = smoke(someone)
    assert (run.verdict, run.profile, run.runtime) == ("pass", "smoke", "namespace")
    hit = {fault.kind for result in run.results for fault in result.faults if fault.hits}
    assert {"reset", "block", "dns_mismatch"} <= hit


def test_smoke_is_timed_against_root(someone, tmp_path, capsys):
    subprocess.run([sys.executable, *COMMAND, "setup"], check=True)
    load = os.getloadavg()[0]
    theirs = smoke(someone).seconds
    subprocess.run([sys.executable, *COMMAND, "run", "--out", str(tmp_path)], check=True)
    roots = load_run(tmp_path).seconds
    with capsys.disabled():
        print(
            f"\nsmoke: {theirs} s as an ordinary user, {roots} s as root, "
            f"ratio {theirs / roots:.2f}; load average {load:.1f} beforehand"
        )
    assert theirs <= 1.3 * roots


def test_hosts_meet_the_contract(someone):
    options = ["-q", "-m", "not slow", "-p", "no:cacheprovider"]
    assert " passed" in succeed(someone.python("-m", "pytest", *options, str(_CONTRACT)))


def test_faults_work_over_ipv6(someone):
    options = ["-q", "-k", "ipv6 or families", "-p", "no:cacheprovider"]
    assert " passed" in succeed(someone.python("-m", "pytest", *options, str(_FAULTS)))


def test_descriptors_run_out(someone):
    """An ordinary user has, over their own hosts, the capability that root may lack."""
    succeed(someone.python(*COMMAND, "run", "-k", "TIME-32", "--out", "short"))
    assert {each.outcome for each in load_run(someone.home / "short").results} >= {"passed"}


def test_a_package_of_ones_own_is_installed_and_run(someone):
    shutil.copy(debian().root.parent / "condor.deb", someone.home)
    shutil.rmtree(someone.home / "own", ignore_errors=True)
    succeed(someone.python(*COMMAND, "run", "--build", "condor.deb", "--out", "own", *_ONE_TEST))
    run = load_run(someone.home / "own")
    assert [build.source for build in run.builds] == ["condor.deb"]
    assert "passed" in [each.outcome for each in run.results]


def test_the_cache_is_the_developers_own_to_remove(someone):
    root = Path(succeed(someone.python("-c", _BUILD)).split()[-1])
    assert {path.lstat().st_uid for path in root.rglob("*")} == {UID}


def test_what_an_interrupted_build_left_is_removed(someone):
    staging = Path(".cache/crosswind/staging/interrupted")
    make = f"from pathlib import Path; Path('{staging}/entry').mkdir(0o700, parents=True)"
    succeed(someone.python("-c", make))
    (someone.home / staging / "entry/file").touch()
    os.chown(someone.home / staging / "entry", 300041, 300041)
    assert str(staging) in succeed(someone.python(*COMMAND, "clean"))
    assert not (someone.home / staging).exists()


def test_without_subordinate_ids_doctor_gives_the_command():
    with developer(prepare_toxiproxy(Cache(), print), subordinate_ids=False) as someone:
        done = someone.python(*COMMAND, "doctor")
    assert done.returncode == 3
    assert "MISSING namespace runtime: /etc/subuid gives developer no range" in done.stdout
    assert "usermod --add-subuids" in done.stdout
