"""Negotiation cycles that run one at a time, when a test asks for them.

A negotiator forgets a match that the collector does not show by its next cycle. With a cycle each
second, a busy machine could therefore overshoot any limit or quota.
"""

from collections import Counter

import pytest

from crosswind.testing import IDLE, RUNNING, at_least, count, eventually

#: A claim runs one job, so that every start is the negotiator's decision.
cycles_on_request = pytest.mark.config(
    NEGOTIATOR_INTERVAL=3600, SCHEDD_INTERVAL=1, CLAIM_WORKLIFE=0
)


def static_slots(number):
    return pytest.mark.config("execute", use="FEATURE:StaticSlots", NUM_CPUS=number)


def _jobs(lab, status):
    return [ad for node in lab.all("submit") for ad in node.queue() if ad["JobStatus"] == status]


def _await_current_ads(lab, manager):
    """Until the manager knows of every slot, of each that runs a job, and of each idle job."""

    def what_the_ads_have_wrong():
        slots = [slot for node in lab.all("execute") for slot in node.slots()]
        states = Counter(f"{slot['State']}/{slot['Activity']}" for slot in slots)
        idle = sum(ad["IdleJobs"] for ad in manager.status("-submitters"))
        errors = {
            "slots": sum(slot["Cpus"] / slot["TotalCpus"] for slot in slots)
            - len(lab.all("execute")),
            "running": states.pop("Claimed/Busy", 0) - len(_jobs(lab, RUNNING)),
            "idle": idle - len(_jobs(lab, IDLE)),
            "changing": states.total() - states["Unclaimed/Idle"],
        }
        return {name: error for name, error in errors.items() if abs(error) > 0.01}

    eventually(what_the_ads_have_wrong, {})


def negotiate(lab, manager=None):
    """Runs one cycle and waits for the jobs that it matched. Counts running jobs by submitter."""
    manager = manager or lab.manager

    def lines(pattern):
        return manager.log("negotiator", f"^{pattern}")

    def finished_cycles():
        return lines("-+ Finished Negotiation Cycle")

    _await_current_ads(lab, manager)
    pid = manager.process("negotiator").pid
    eventually(lambda: [line for line in finished_cycles() if line.pid == pid])
    (negotiator,) = eventually(lambda: manager.status("-negotiator"))
    cycles = len(finished_cycles())
    expected = len(_jobs(lab, RUNNING)) - len(lines(" +Successfully matched"))

    manager.tool("condor_reschedule", "-addr", negotiator["MyAddress"])

    eventually(finished_cycles, count(at_least(cycles + 1)))
    expected += len(lines(" +Successfully matched"))
    running = eventually(lambda: _jobs(lab, RUNNING), count(expected), what="running jobs")
    return dict(Counter(ad.get("AccountingGroup", ad["Owner"]) for ad in running))


def reconfigure_negotiator(manager, **knobs):
    """Returns once the negotiator has read them."""

    def readings():
        return manager.log("negotiator", "^NEGOTIATOR_POST_JOB_RANK =")

    before = len(eventually(readings))
    manager.reconfig(**knobs)
    eventually(readings, count(at_least(before + 1)))


def start_group_jobs(submit, number, group, **options):
    """Jobs of alice that are charged to `GROUP.alice`."""
    return submit.start_jobs(number, accounting_group=group, **options)
