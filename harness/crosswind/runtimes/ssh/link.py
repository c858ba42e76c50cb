"""This machine's end of a dedicated link to an attached machine, Linux or Windows."""

from crosswind.model.errors import HarnessError
from crosswind.model.site import Link
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.system import programs


def _ip(link: Link, *arguments: str) -> str:
    if (done := programs.run(["ip", *arguments])).status != 0:
        raise HarnessError(
            f"cannot use {link.interface}: {done.complaint} "
            "`link.interface` has to name an Ethernet interface of this machine, and takes root"
        )
    return done.text


def check_link(link: Link) -> None:
    if not _ip(link, "link", "show", "up", "dev", link.interface):
        raise HarnessError(f"{link.interface} is down; run `ip link set {link.interface} up`")


def plug_link(network: NamespaceNetwork, link: Link) -> str:
    """Puts the router on the link's wire, and returns the address for the machine to take.

    The router gets a card of its own (a macvlan), which goes when the router does. So this
    machine's interface, addresses and routes stay as they are.
    """
    check_link(link)
    card, address = network.allocate()
    in_router = ["name", card, "netns", str(network.router.pid)]
    _ip(link, "link", "add", "link", link.interface, *in_router, "type", "macvlan")
    # A card that has an address announces it as it comes up. The machine may still remember the
    # MAC address of the last lab's router.
    announce = f"address add {network.gateway}/32 dev {card}"
    network.router.ip([announce, *network.route_commands(card, address)])
    return address
