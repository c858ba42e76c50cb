"""Incident B as it was reported: a hung startd under a Windows service."""

import pytest

from crosswind.testing import (
    EMPTY,
    WINDOWS_X86_64,
    eventually,
)

from .test_hung_startd import (
    assert_ads_go_and_startd_is_replaced,
    assert_every_slot_serves_despite,
    awkward_hooks,
)

pytestmark = [pytest.mark.ads, pytest.mark.applies(platforms=WINDOWS_X86_64)]

quick_to_stop = pytest.mark.config("execute", SHUTDOWN_GRACEFUL_TIMEOUT=3, SHUTDOWN_FAST_TIMEOUT=3)


def assert_service_stops(node):
    """Within the minute that the master tells Windows to expect."""
    node.stop(fast=True, within=60)
    eventually(node.dialect.service.state, "STOPPED", within=10)
    eventually(node.host.processes, EMPTY, within=10)


@pytest.mark.requirement("INC-B")
@pytest.mark.incident(case="B")
@awkward_hooks
@pytest.mark.unstarted("execute")
def test_awkward_batch_hooks_keep_back_neither_slots_nor_a_service_stop(lab, execute, hook):
    assert_every_slot_serves_despite(hook, lab, execute)

    assert_service_stops(execute)


@pytest.mark.requirement("INC-B")
@pytest.mark.incident(case="B")
@pytest.mark.config("manager", CLASSAD_LIFETIME=10)
@pytest.mark.config("execute", STARTD_NOT_RESPONDING_TIMEOUT=35, MASTER_UPDATE_INTERVAL=2)
def test_service_replaces_a_frozen_startd(lab, faults, execute):
    frozen = execute.process("startd").pid

    faults.freeze(execute, "startd")

    assert_ads_go_and_startd_is_replaced(frozen, lab, execute)


@pytest.mark.requirement("INC-B")
@pytest.mark.incident(case="B")
@quick_to_stop
@pytest.mark.unstarted("submit")
def test_service_with_a_frozen_startd_stops(faults, execute):
    faults.freeze(execute, "startd")

    assert_service_stops(execute)
