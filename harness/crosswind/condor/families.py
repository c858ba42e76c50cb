"""What a lab sets so that HTCondor uses the address families that a host has."""

from typing import Any

from crosswind.model.variants import Network


def family_knobs(network: Network) -> dict[str, Any]:
    """A host of one family needs nothing, since HTCondor finds out what it has.

    Left alone, a dual-stack pool would send every packet over IPv4. Here only the schedd and the
    shadow keep that preference, so each job is claimed over IPv4 and transferred over IPv6.
    """
    if network != "dual":
        return {}
    return {
        "PREFER_OUTBOUND_IPV4": False,
        **{f"{daemon}.PREFER_OUTBOUND_IPV4": "$(PREFER_IPV4)" for daemon in ("SCHEDD", "SHADOW")},
    }
