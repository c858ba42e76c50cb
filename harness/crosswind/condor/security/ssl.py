"""SSL: each host has a certificate from the lab's authority, and shows it as client and server."""

from typing import TYPE_CHECKING

from crosswind.condor.config import Knobs
from crosswind.condor.instance import Instance
from crosswind.condor.security.method import FOLDER, MAP_FILE, Method, Pool, put, put_map

if TYPE_CHECKING:
    from crosswind.condor.security.certificates import Authority

_OWN = "Lab CA"
_YEAR = 365 * 86400


class Ssl(Method):
    spelled = "SSL"
    library = "libssl.so"

    def give_credentials(self) -> None:
        self._authorities: dict[str, Authority] = {}
        for node in self.hosts:
            self.trust(node)
            self.certify(node)
        for pool in self.pools:
            put_map(pool, self.spelled, lambda node: f"/O=Crosswind/CN={node.fqdn}")

    def member_knobs(self, pool: Pool) -> Knobs:
        return {
            "SEC_DEFAULT_AUTHENTICATION_METHODS": f"FS, {self.spelled}",
            **_side("SERVER"),
            **_side("CLIENT"),
            **MAP_FILE,
            "COLLECTOR_BOOTSTRAP_SSL_CERTIFICATE": False,
        }

    def visitor_knobs(self) -> Knobs:
        return _side("CLIENT")

    def certify(
        self, node: Instance, *, name: str = "", seconds: float = _YEAR, authority: str = _OWN
    ) -> None:
        """Replaces the host's key and certificate. With negative `seconds` it has expired."""
        issued = self._authority(authority).issue(name or node.fqdn, seconds)
        put(node, "host.key", issued.key, 0o600)
        put(node, "host.crt", issued.certificate)

    def trust(self, node: Instance, *authorities: str) -> None:
        """Has the host trust these authorities beside the lab's own, and no others."""
        trusted = [self._authority(name).certificate for name in (_OWN, *authorities)]
        put(node, "authorities.crt", b"".join(trusted))

    def _authority(self, name: str) -> "Authority":
        # Most workers never make a certificate, and each would pay for this import as it starts.
        from crosswind.condor.security.certificates import Authority  # noqa: PLC0415

        if name not in self._authorities:
            self._authorities[name] = Authority(name)
        return self._authorities[name]


def _side(side: str) -> Knobs:
    return {
        f"AUTH_SSL_{side}_CERTFILE": f"{FOLDER}/host.crt",
        f"AUTH_SSL_{side}_KEYFILE": f"{FOLDER}/host.key",
        f"AUTH_SSL_{side}_CAFILE": f"{FOLDER}/authorities.crt",
        f"AUTH_SSL_{side}_USE_DEFAULT_CAS": False,
    }
