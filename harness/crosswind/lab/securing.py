"""Gives each pool of a lab its method of authentication, and checks that it really uses it."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from crosswind.builds.build import Build
from crosswind.builds.supply import Supply
from crosswind.condor.node import Node
from crosswind.condor.security import METHODS, idtokens, kerberos, password, proof, ssl
from crosswind.condor.security.method import Method, Pool, Servers
from crosswind.fabric.fabric import Fabric
from crosswind.model.errors import HarnessError
from crosswind.model.placement import Placement
from crosswind.model.topology import Topology
from crosswind.runtimes.host import Host
from crosswind.runtimes.network import Network

M = TypeVar("M", bound=Method)


class LabSecurity:
    """`lab.security`. A test reaches the credentials of a method through its attribute."""

    def __init__(
        self,
        topology: Topology,
        nodes: Sequence[Node],
        supply: Supply,
        wiring: tuple[Network, Fabric, Callable[[Host, Placement], None]],
    ) -> None:
        """A method's own server joins the network, and is handed to the lab to keep."""
        self._nodes = nodes
        self._network, self._fabric, self._adopt = wiring
        pools = [_pool(name, topology, nodes) for name in topology.pools]
        servers = Servers(supply, self._boot)
        self._methods = {
            name: kind(using, servers)
            for name, kind in METHODS.items()
            if (using := [pool for pool in pools if pool.members[0].placement.security == name])
        }
        for node in nodes:
            if knobs := self._knobs(node, pools):
                node.secure(knobs)
        self._unproved = [p.name for p in pools if p.members[0].placement.security != "idtokens"]
        self._asked: set[str] = set()

    def _boot(self, name: str, root: Build) -> Host:
        families = {node.placement.network for node in self._nodes}
        placement = dataclasses.replace(
            self._nodes[0].placement,
            name=name,
            platform=root.platform,
            network=families.pop() if len(families) == 1 else "dual",
        )
        host = self._network.add_host(placement, root)
        self._adopt(host, placement)
        self._fabric.name_host(name, host.addresses)
        self._fabric.dns.publish({placement.fqdn: host.addresses})
        return host

    def _knobs(self, node: Node, pools: Sequence[Pool]) -> dict[str, Any]:
        own = self._methods[node.placement.security]
        knobs = dict(own.member_knobs(next(pool for pool in pools if node in pool.members)))
        visited = [each for each in self._methods.values() if _visits(node, each)]
        for method in visited:
            knobs.update(method.visitor_knobs())
        offers = dict.fromkeys(["FS", own.spelled, *(each.visitors_offer() for each in visited)])
        if offers.keys() - {"FS", own.spelled, ""}:
            knobs["SEC_CLIENT_AUTHENTICATION_METHODS"] = ", ".join(filter(None, offers))
        return knobs

    def prove(self) -> None:
        """Raises `HarnessError` unless each running pool shows that it uses its method."""
        for pool in list(self._unproved):
            members = [node for node in self._nodes if node.placement.pool == pool]
            managers = [node for node in members if "manager" in node.placement.roles]
            up = (node for node in managers if node.started and node.address_file("collector"))
            if not (manager := next(up, None)):
                continue
            method = METHODS[manager.placement.security].spelled
            others = [node for node in members if node is not manager and node.started]
            if others and proof.prove_by_ads(manager, others, method):
                self._unproved.remove(pool)
            elif pool not in self._asked:
                proof.prove_by_asking(manager, method)
                self._asked.add(pool)

    def _method(self, kind: type[M]) -> M:
        for method in self._methods.values():
            if isinstance(method, kind):
                return method
        name = next(name for name, each in METHODS.items() if each is kind)
        raise HarnessError(f'no pool uses {name}; give the test variant(security="{name}")')

    @property
    def idtokens(self) -> idtokens.IdTokens:
        return self._method(idtokens.IdTokens)

    @property
    def ssl(self) -> ssl.Ssl:
        return self._method(ssl.Ssl)

    @property
    def password(self) -> password.Password:
        return self._method(password.Password)

    @property
    def kerberos(self) -> kerberos.Kerberos:
        return self._method(kerberos.Kerberos)


def _pool(name: str, topology: Topology, nodes: Sequence[Node]) -> Pool:
    members = [node for node in nodes if node.placement.pool == name]
    members.sort(key=lambda node: "manager" not in node.placement.roles)
    senders = [sender for sender, each in topology.pools.items() if name in each.flock_to]
    submits = [node for node in nodes if "submit" in node.placement.roles]
    return Pool(name, members, [node for node in submits if node.placement.pool in senders])


def _visits(node: Node, method: Method) -> bool:
    return any(node in pool.visitors for pool in method.pools)
