"""What a lab sets so that HTCondor uses the address families that a host has."""

from typing import Any

from crosswind.model.variants import Network


def family_knobs(network: Network) -> dict[str, Any]:
    if network == "ipv6":
        # Left to find that out, a schedd runs no job: reports/findings/ipv6-only-schedd.md.
        return {"ENABLE_IPV4": False}
    if network == "dual":
        # Left alone, the pool would send every packet over IPv4. Here only the schedd and the
        # shadow keep that preference, so a job is claimed over IPv4 and transferred over IPv6.
        kept = {f"{name}.PREFER_OUTBOUND_IPV4": "$(PREFER_IPV4)" for name in ("SCHEDD", "SHADOW")}
        return {"PREFER_OUTBOUND_IPV4": False, **kept}
    return {}
