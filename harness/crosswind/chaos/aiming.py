"""Draws one fault for the `chaos` topology, aimed at traffic that an earlier trial had."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

from crosswind.chaos.scenarios import FAULTS
from crosswind.chaos.schedule import ScheduledFault
from crosswind.chaos.seeded import AMOUNTS, FAULT_SECONDS
from crosswind.chaos.sweep import Step, fault_at

#: Each group has a weight, which its kinds share. Daemons look names up seldom.
_AT_A_STEP = (*FAULTS, "latency", "bandwidth", "slice")
_ON_A_LINK = ("partition", "block", "loss", "mtu_black_hole", "forget_idle")
_ON_A_DAEMON = ("kill", "freeze", "restart")
_ON_THE_SLOTS = ("vacate", "drain_slots", "owner_returns")
_ON_A_HOST = ("power_off", "link_down", "full_disk", "nat")
_ON_A_NAME = tuple(
    f"dns_{how}" for how in ("mismatch", "wrong", "moved", "alias", "missing", "failing", "slow")
)
_ON_THE_KDC = ("kdc_down", "kdc_slow")
GROUPS = {
    _AT_A_STEP: 20,
    _ON_A_LINK: 6,
    _ON_A_DAEMON: 8,
    _ON_THE_SLOTS: 8,
    _ON_A_HOST: 2,
    _ON_A_NAME: 1,
    _ON_THE_KDC: 1,
}
NEVER_DRAWN = {
    "pause": "only a VM can stand still",
    "clock_step": "the invariants compare the dates of different hosts",
    "renumber": "daemons exit when their host's address changes, which no invariant excuses",
    "no_descriptors": "it needs a capability that root lacks in many containers",
    "torn_queue": "it may rightly lose an accepted job",
}

#: A cut takes its amount from the step that it is aimed at.
_AMOUNTS = {
    **{kind: amounts for kind, amounts in AMOUNTS.items() if kind != "cut"},
    "mtu_black_hole": (1280,),
    "forget_idle": (1, 3),
    "dns_slow": (200, 2000),
    "kdc_slow": (1, 5),
}
_DAEMONS = {
    "submit": ("schedd", "shadow", "shared_port"),
    **dict.fromkeys(("worker", "private", "veteran"), ("startd", "shared_port")),
    **dict.fromkeys(("cm", "away-cm"), ("collector", "negotiator")),
}
#: Another run has other timing, so its last connections of a kind may never come.
_SURE_SHARE = 0.4
#: A command that came so many times is all but sure to come again.
_OFTEN = 6


def draw_fault(
    random: Random, steps: Sequence[Step], length: float, *, kerberos: bool
) -> ScheduledFault:
    """`length` is the plan's. Without `steps` it takes only faults that need no traffic."""
    groups = [each for each in GROUPS if kerberos or each is not _ON_THE_KDC]
    while True:
        (group,) = random.choices(groups, [GROUPS[each] for each in groups])
        kind, at = random.choice(group), round(random.uniform(0.05, 0.8) * length, 1)
        seconds = round(min(random.choice(FAULT_SECONDS), length - at), 1)
        keys: dict[str, Any] = {"kind": kind, "at": at, "seconds": seconds, "optional": True}
        if kind in _AMOUNTS:
            keys["amount"] = random.choice(_AMOUNTS[kind])
        if (aim := _aim(random, kind, steps)) is not None:
            return ScheduledFault(**keys | aim)


def _aim(random: Random, kind: str, steps: Sequence[Step]) -> dict[str, Any] | None:
    """None if there was nothing for that kind to hit. With `nth`, a fault waits for its hit."""
    host, peer = random.sample(list(_DAEMONS), 2)
    if kind in _AT_A_STEP:
        return _at_a_step(random, kind, steps) if steps else None
    if kind in _ON_A_LINK:
        if not steps:
            return None
        step, refuses = random.choice(steps), kind == "block" and random.random() < 0.5
        caller, callee = (step.host, step.peer)[:: -1 if step.reverse else 1]
        return {"host": caller, "peer": callee, "nth": 1, "replies": refuses}
    if kind in _ON_THE_SLOTS:
        return _on_the_slots(random, kind, steps)
    if kind in _ON_A_DAEMON:
        daemon = random.choice(_DAEMONS[host])
        at_once = {} if kind == "freeze" else {"seconds": 0}
        in_good_order = {"fast": random.random() < 0.5} if kind == "restart" else {}
        victim = {"host": host, "daemon": daemon, "when_running": daemon == "shadow"}
        return victim | at_once | in_good_order
    if kind in _ON_A_NAME:
        more = {"dns_moved": {"peer": peer}, "dns_alias": {"name": "alias.lab.test"}}
        return {"host": host, "nth": 1, **more.get(kind, {})}
    return {"host": host} if kind in _ON_A_HOST else {"nth": 1}


def _on_the_slots(random: Random, kind: str, steps: Sequence[Step]) -> dict[str, Any]:
    """A host is drawn the more often, the more jobs it had."""
    busy = [each.peer for each in steps if each.command == "ACTIVATE_CLAIM"]
    more: dict[str, dict[str, Any]] = {
        "vacate": {"nth": 1, "seconds": 0},
        "drain_slots": {
            "nth": 1,
            "seconds": 0,
            "how": random.choice(("graceful", "quick", "fast")),
        },
        "owner_returns": {"when_running": True},
    }
    return {"host": random.choice(busy or ["worker"]), **more[kind]}


def _at_a_step(random: Random, kind: str, steps: Sequence[Step]) -> dict[str, Any] | None:
    """Each command on each link gets a like share of the faults, unless it came only seldom."""
    links = defaultdict(list)
    for each in steps:
        links[each.command, each.host, each.peer].append(each)
    weights = [min(len(each), _OFTEN) ** 3 for each in links.values()]
    (alike,) = random.choices(list(links.values()), weights)
    step = random.choice(alike[: max(1, int(_SURE_SHARE * len(alike)))])
    where = {"host": step.host, "peer": step.peer, "command": step.command, "reverse": step.reverse}
    if kind == "reset_open":
        return {**where, "seconds": 30} if step.lasts else None
    if not step.nth:
        return None
    if kind not in FAULTS:
        return {**where, "at": 0, "nth": step.nth}
    # The next run has other jobs, so a cut must fit the shortest connection of its kind.
    shortest = min(alike, key=lambda each: max(each.sent, each.received))
    fault = fault_at(replace(shortest, nth=step.nth, reverse=step.reverse), kind)
    return {"at": 0, "seconds": 0, **fault.model_dump(exclude_defaults=True)} if fault else None
