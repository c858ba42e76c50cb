"""Incident E as it was reported: a failing startd under a Windows service."""

import pytest

from crosswind.testing import (
    WINDOWS_X86_64,
    Program,
    all_have,
    at_least,
    count,
    eventually,
    matching,
    none_has,
)

from ..ads.test_windows_hung_startd import assert_service_stops, quick_to_stop
from .test_failing_startd import (
    assert_backs_off,
    assert_master_rests,
    start_until_the_jvm_hangs,
)

pytestmark = [pytest.mark.lifecycle, pytest.mark.applies(platforms=WINDOWS_X86_64)]

as_in_incident_e = pytest.mark.config(
    "execute",
    DAEMON_LIST="MASTER STARTD PLAIN",
    PLAIN=Program("plain-daemon"),
    JAVA=Program("jvm-failing"),
)


@pytest.fixture(autouse=True)
def _plain_daemon_may_end_badly(execute):
    """The master stops it with Ctrl+Break, whose exit status looks like that of a crash."""
    execute.expect_exit("plain")


@pytest.mark.requirement("INC-E")
@pytest.mark.incident(case="E")
@as_in_incident_e
@quick_to_stop
def test_service_rests_while_its_startd_has_no_interface_and_recovers(lab, faults, execute):
    execute.expect_exit("startd")
    # A master that has yet to reach its collector is the subject of another test.
    eventually(lambda: execute.ads("master"))

    with faults.link_down(execute):
        faults.kill(execute, "startd")
        restarts = eventually(lambda: execute.restarts("startd"), count(at_least(2)), within=180)
        assert [each.promised for each in restarts[:2]] == [2, 3]
        assert_master_rests(execute)

    assert lab.submit.start_job().finish(within=180).host == execute.name
    assert execute.slots() == all_have(MyAddress=matching(f"^<{execute.address}:"))
    assert execute.slots() == none_has(HasJava=True)
    assert_service_stops(execute)


@pytest.mark.requirement("INC-E")
@pytest.mark.incident(case="E")
@as_in_incident_e
@quick_to_stop
@pytest.mark.config("execute", STARTD=Program("plain-daemon"), STARTD_ARGS="exit 0")
# Older masters take this for the whole list. Newer ones add it to their own, less the minus.
@pytest.mark.config("execute", DC_DAEMON_LIST="MASTER SHARED_PORT -STARTD")
@pytest.mark.unstarted("submit", "execute")
def test_service_whose_startd_keeps_exiting_with_status_0_rests_and_stops(lab, execute):
    execute.expect_exit("startd")

    lab.start(execute, wait=False)

    assert_backs_off(execute, "plain-daemon")
    assert_master_rests(execute)
    assert_service_stops(execute)


@pytest.mark.requirement("INC-E")
@pytest.mark.incident(case="E")
@as_in_incident_e
@quick_to_stop
@pytest.mark.config("execute", JAVA=Program("jvm-working"))
@pytest.mark.unstarted("submit", "execute")
def test_service_rests_and_stops_while_its_startd_waits_for_a_jvm(lab, execute):
    start_until_the_jvm_hangs(lab, execute)

    assert_master_rests(execute)
    assert_service_stops(execute)
