"""KERBEROS: each host has a keytab for its principal, from the lab's KDC.

All pools share one realm. A daemon asks its own realm directly for a ticket to its peer, and so
cannot reach a peer in another.
"""

from crosswind.builds.build import Build
from crosswind.builds.install.kdc import prepare_kdc
from crosswind.builds.supply import Supply
from crosswind.condor.config import Knobs
from crosswind.condor.instance import Instance
from crosswind.condor.security import kdc
from crosswind.condor.security.method import FOLDER, MAP_FILE, Method, Pool, put, put_map


class Kerberos(Method):
    spelled = "KERBEROS"
    library = "libkrb5.so"

    @classmethod
    def prepare(cls, supply: Supply) -> None:
        _root(supply)

    def give_credentials(self) -> None:
        self.kdc = kdc.Kdc(self.servers.boot(kdc.NAME, _root(self.servers.supply)))
        self.kdc.add(node.fqdn for node in self.hosts)
        self.rekey(*self.hosts)
        for node in self.hosts:
            put(node, "krb5.conf", kdc.client_configuration(node.host.scratch))
        for pool in self.pools:
            put_map(pool, self.spelled, lambda node: kdc.principal(node.fqdn))

    def member_knobs(self, pool: Pool) -> Knobs:
        methods = {"SEC_DEFAULT_AUTHENTICATION_METHODS": f"FS, {self.spelled}"}
        return {**methods, **self.visitor_knobs(), **MAP_FILE}

    def visitor_knobs(self) -> Knobs:
        return {"KERBEROS_SERVER_KEYTAB": f"{FOLDER}/host.keytab"}

    def rekey(self, *nodes: Instance, deliver: bool = True) -> None:
        """Changes these hosts' keys at the KDC. Without `deliver`, they keep their old keytabs."""
        keytabs = self.kdc.new_keytabs(node.fqdn for node in nodes)
        for node in nodes if deliver else ():
            put(node, "host.keytab", keytabs[node.fqdn], 0o600)


def _root(supply: Supply) -> Build:
    return prepare_kdc(supply.usual_platform, supply.cache, supply.progress)
