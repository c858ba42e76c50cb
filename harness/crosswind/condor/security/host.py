"""Host-based security: no daemon authenticates, and lists of host names decide who may do what."""

from collections.abc import Iterable

from crosswind.condor.config import Knobs
from crosswind.condor.instance import Instance
from crosswind.condor.security.method import Method, Pool

_FEATURES = ("AUTHENTICATION", "ENCRYPTION", "INTEGRITY")


class HostBased(Method):
    spelled = ""

    def give_credentials(self) -> None:
        """A host has only its name."""

    def member_knobs(self, pool: Pool) -> Knobs:
        managers = [node for node in pool.members if "manager" in node.placement.roles]
        return {
            "use": "security:host_based",
            **{f"SEC_DEFAULT_{feature}": "OPTIONAL" for feature in _FEATURES},
            # A schedd always asks who submits.
            "SEC_DEFAULT_AUTHENTICATION_METHODS": "FS",
            "ALLOW_ADMINISTRATOR": f"{_names(managers)}, $(FULL_HOSTNAME)",
            "ALLOW_WRITE": _names(pool.members),
            "ALLOW_DAEMON": _names(pool.members),
            "FLOCK_FROM": _names(pool.visitors),
            "ALLOW_ADVERTISE_SCHEDD": "$(ALLOW_DAEMON) $(FLOCK_FROM)",
        }

    def visitor_knobs(self) -> Knobs:
        """The servers of its own pool still require whatever they did."""
        return {f"SEC_CLIENT_{feature}": "OPTIONAL" for feature in _FEATURES}


def _names(nodes: Iterable[Instance]) -> str:
    """A name under a host's own is that of the gateway which it is behind."""
    return ", ".join(f"{node.fqdn}, *.{node.fqdn}" for node in nodes)
