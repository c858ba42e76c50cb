"""Asks a pool how it stands, for the invariants to judge."""

from typing import Any

from crosswind.condor.ads import Ad
from crosswind.condor.config import LABEL
from crosswind.condor.node import Node
from crosswind.lab.lab import Lab
from crosswind.model.errors import ToolFailed

_DEADLINE = 20
_SLOT = ("Name", "State", "Activity", "SlotType", "Cpus", "Memory")
_TOTALS = ("TotalSlotCpus", "TotalSlotMemory")


def _fields(ads: list[Ad], *names: str) -> list[dict[str, Any]]:
    return [{name: ad.get(name) for name in names} for ad in ads]


def _query(node: Node, tool: str, arguments: list[str], *names: str) -> list[dict[str, Any]]:
    ads = node.query(tool, *arguments, "-attributes", ",".join(names), deadline=_DEADLINE)
    return _fields(ads, *names)


def slots_of(node: Node) -> list[dict[str, Any]]:
    address = next(iter(node.address_file("startd")), node.fqdn)
    return _query(node, "condor_status", ["-direct", address], *_SLOT, *_TOTALS)


def survey(lab: Lab) -> dict[str, Any]:
    """By host: its own slots, its queue, its collector's ads, and its shadows and starters."""
    found: dict[str, Any] = {}
    for node in lab.nodes:
        roles = node.placement.roles
        found[node.name] = facts = {"manager": node.manager.name}
        try:
            facts.update(_ask(node))
        except ToolFailed as error:
            facts["silent"] = str(error)
        if "submit" in roles or "execute" in roles:
            found[node.name]["workers"] = [n for n in node.daemons() if n in ("shadow", "starter")]
    return found


def _ask(node: Node) -> dict[str, Any]:
    roles, facts = node.placement.roles, {}
    if "execute" in roles:
        facts["slots"] = slots_of(node)
    if "submit" in roles:
        names = ("ClusterId", "ProcId", "JobStatus")
        facts["queue"] = _query(node, "condor_q", ["-allusers"], *names)
    if "manager" in roles:
        names_of_ads = ("MyType", LABEL, "Name", "State", "Activity")
        ads = node.status("-any", "-attributes", ",".join(names_of_ads), deadline=_DEADLINE)
        facts["ads"] = _fields(ads, *names_of_ads)
    return facts
