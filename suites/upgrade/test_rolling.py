"""Whichever build is the candidate, an upgrade goes from the older version to the newer."""

import pytest
from packaging.version import Version

from crosswind.testing import (
    COMPLETED,
    HELD,
    LINUX,
    Evicted,
    Reconnected,
    all_have,
    any_has,
    eventually,
    excludes,
    has,
    includes,
)

from .mixes import make_slots_matchable

pytestmark = [
    pytest.mark.upgrade,
    pytest.mark.applies(platforms=LINUX, runtimes=["namespace", "container"]),
    pytest.mark.topology(
        "single", spare={"pool": "home", "roles": ["execute"], "build": "previous"}
    ),
    pytest.mark.unstarted,
]


def older_and_newer(lab):
    """The names of the two builds. Of two with one version, the candidate is the newer."""
    hosts = sorted([lab["spare"], lab.submit], key=lambda node: Version(node.version))
    return [node.placement.build for node in hosts]


def start_on(lab, build):
    make_slots_matchable(lab)
    for node in lab.nodes:
        if node.placement.build != build:
            lab.move(node, to=build)
    lab.start()


def replace(lab, node, build):
    # A fast stop is the one that leaves a schedd's jobs running.
    node.stop(fast=True)
    lab.move(node, to=build)
    lab.start(node)


def assert_jobs_survive_a_roll(lab, old, new):
    start_on(lab, old)
    worker, spare, submit = lab["worker"], lab["spare"], lab.submit
    done, held = submit.start_job(seconds=0), submit.start_job(hold=True)
    running = submit.start_job(on=worker)
    idle = submit.start_job(on=worker, request_cpus=4)
    done.finish()
    running.wait_until_running()

    replace(lab, lab.manager, new)
    replace(lab, spare, new)
    assert submit.start_job(on=spare).finish().starts == 1

    replace(lab, submit, new)
    eventually(running.events, includes(Reconnected))
    assert done.ad() == has(JobStatus=COMPLETED)
    assert held.ad() == has(JobStatus=HELD)

    worker.tool("condor_off", "-peaceful")
    eventually(worker.slots, any_has(Activity="Retiring"))
    assert running.finish().starts == 1
    eventually(worker.daemons, excludes("startd"))
    replace(lab, worker, new)

    submit.tool("condor_release", held.id)
    assert held.finish().starts == idle.finish().starts == 1
    assert running.events() == excludes(Evicted)
    eventually(lab.manager.status, all_have(CondorVersion=includes(lab.manager.version)))
    assert submit.start_job(hold=True).id == "6.0"


@pytest.mark.requirement("UPG-08")
def test_rolling_upgrade_loses_and_restarts_no_job(lab):
    older, newer = older_and_newer(lab)

    assert_jobs_survive_a_roll(lab, older, newer)


@pytest.mark.requirement("UPG-09")
def test_rolling_downgrade_loses_and_restarts_no_job(lab):
    older, newer = older_and_newer(lab)

    assert_jobs_survive_a_roll(lab, newer, older)


@pytest.mark.requirement("UPG-10")
def test_manager_keeps_user_priorities_through_an_upgrade(lab):
    older, newer = older_and_newer(lab)
    start_on(lab, older)
    user = f"{lab.submit.host.user}@{lab.submit.fqdn}"
    lab.submit.start_job().finish()
    lab.manager.tool("condor_userprio", "-setfactor", user, 77)

    def factors():
        return lab.manager.tool(
            "condor_userprio", "-negotiator", "-allusers", "-af", "Name", "PriorityFactor"
        )

    eventually(factors, includes(f"{user} 77"))

    replace(lab, lab.manager, newer)

    eventually(factors, includes(f"{user} 77"))
