"""This machine's end of a dedicated link to an attached machine, Linux or Windows."""

import subprocess

from crosswind.builds.programs import require
from crosswind.hosts.namespace import NamespaceNetwork
from crosswind.model.errors import HarnessError
from crosswind.model.site import Link


def plug_link(network: NamespaceNetwork, link: Link) -> str:
    """Puts the router on the link's wire, and returns the address for the machine to take.

    The router gets a card of its own (a macvlan), which goes when the router does. So this
    machine's interface, addresses and routes stay as they are.
    """

    def ip(*arguments: str) -> str:
        done = subprocess.run(
            [require("ip"), *arguments], capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise HarnessError(
                f"cannot use {link.interface}: {done.stderr.strip()} "
                "`link.interface` has to name an Ethernet interface of this machine"
            )
        return done.stdout

    if not ip("link", "show", "up", "dev", link.interface):
        raise HarnessError(f"{link.interface} is down; run `ip link set {link.interface} up`")
    card, address = network.allocate()
    router = str(network.router.pid)
    ip("link", "add", "link", link.interface, "name", card, "netns", router, "type", "macvlan")
    network.router.ip(network.route_commands(card, address))
    return address
