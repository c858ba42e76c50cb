"""The lab's addresses. Each IPv4 address has an IPv6 twin with the same digits."""

from ipaddress import IPv6Address
from typing import Literal

from crosswind.model.variants import Network

Family = Literal["ipv4", "ipv6"]

#: What a host on each kind of network has. The first is the family of its `address`.
FAMILIES: dict[Network, tuple[Family, ...]] = {
    "ipv4": ("ipv4",),
    "ipv6": ("ipv6",),
    "dual": ("ipv4", "ipv6"),
}
#: The router's own addresses, at which it answers DNS.
GATEWAYS: dict[Family, str] = {"ipv4": "10.77.0.1", "ipv6": "fd00:77::1"}
#: Neighbour discovery needs a link-local address at each end of a cable.
ROUTER_LINK_LOCAL, HOST_LINK_LOCAL = "fe80::1", "fe80::2"


def family_of(address: str) -> Family:
    return "ipv6" if ":" in address else "ipv4"


def addresses_on(network: Network, address: str) -> tuple[str, ...]:
    """An address, its twin or both. The twin of 10.77.1.25 is fd00:77::1:25."""
    if network == "ipv4" or family_of(address) == "ipv6":
        return (address,)
    twin = str(IPv6Address("fd00:{1}::{2}:{3}".format(*address.split("."))))
    return (twin,) if network == "ipv6" else (address, twin)


def only(family: Family, addresses: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(each for each in addresses if family_of(each) == family)


def with_port(address: str, port: int | str) -> str:
    return f"[{address}]:{port}" if family_of(address) == "ipv6" else f"{address}:{port}"
