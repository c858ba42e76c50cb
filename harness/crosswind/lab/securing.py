"""Gives each pool of a lab the credentials with which its daemons know each other."""

from collections.abc import Sequence

from crosswind.condor import credentials
from crosswind.condor.node import Node
from crosswind.model.topology import Topology


def secure(pool: str, topology: Topology, nodes: Sequence[Node]) -> None:
    members = [node for node in nodes if node.placement.pool == pool]
    members.sort(key=lambda node: "manager" not in node.placement.roles)
    senders = [name for name, each in topology.pools.items() if pool in each.flock_to]
    submits = [node for node in nodes if "submit" in node.placement.roles]
    visitors = [node for node in submits if node.placement.pool in senders]
    credentials.secure_pool(pool, members, visitors)
