"""Joins a Windows machine's spare interface to a lab's fabric, and takes it off again.

Only the lab's own addresses and names are sent there: the default route and the name servers
stay as they are. A command's status and text prove nothing, so each effect is looked for.
"""

import ipaddress
from collections.abc import Callable

from crosswind.model.errors import HarnessError
from crosswind.model.files import suggest
from crosswind.model.placement import DOMAIN
from crosswind.runtimes.network import GATEWAY
from crosswind.runtimes.windows.host import WindowsHost
from crosswind.waiting.waits import ticks

LAB = ipaddress.IPv4Network(f"{GATEWAY}/16", strict=False)
_ROUTER = ipaddress.IPv4Network(GATEWAY)

#: The name of the firewall rule, and the comment on the name resolution rule.
_MARK = "crosswind-lab"
_FIREWALL = ("netsh", "advfirewall", "firewall")
_ZONES = f"'.{DOMAIN}','.{LAB.network_address.reverse_pointer.split('.', 2)[2]}'"
_OUR_RULES = f"Get-DnsClientNrptRule | Where-Object Comment -eq '{_MARK}'"
_SETTLING = 15.0


def find_interface(host: WindowsHost, name_or_mac: str) -> int:
    cards = host.agent.table("interfaces", 3)
    for index, name, mac in cards:
        if name_or_mac.lower() in (name.lower(), mac):
            return int(index)
    fix = suggest(name_or_mac, [name for _, name, _ in cards])
    raise HarnessError(f"{host.agent.name}: no interface {name_or_mac!r}; {fix}")


class LabLink:
    def __init__(self, host: WindowsHost, interface: int) -> None:
        self._host = host
        self._interface = str(interface)

    def addresses(self) -> list[str]:
        """The lab's, on this interface."""
        rows = self._host.agent.table("addresses", 2)
        return [a for a, on in rows if on == self._interface and ipaddress.IPv4Address(a) in LAB]

    def routes(self) -> set[ipaddress.IPv4Network]:
        rows = self._host.agent.table("routes", 3)
        here = (ipaddress.IPv4Network(f"{to}/{m}") for to, m, on in rows if on == self._interface)
        return {LAB, _ROUTER}.intersection(here)

    def _change(self, verb: str, thing: str, *details: str, done: Callable[[], object]) -> None:
        # The active store is forgotten at a restart, so a dead run's changes do not last.
        which = f"{'name' if thing == 'address' else 'interface'}={self._interface}"
        argv = ["netsh", "interface", "ipv4", verb, thing, which, *details, "store=active"]
        said = self._host.run(argv)
        if not any(done() for _ in ticks(0 if said.status else _SETTLING)):
            raise HarnessError(f"{self._host.agent.name}: no effect, although {said}")

    def raise_interface(self) -> None:
        """With a /32 address it has no neighbour but the router."""
        address = self._host.address
        ours = (f"address={address}", "mask=255.255.255.255")
        self._change("add", "address", *ours, done=lambda: address in self.addresses())
        self._change("add", "route", f"prefix={_ROUTER}", done=lambda: _ROUTER in self.routes())
        onward = (f"prefix={LAB}", f"nexthop={GATEWAY}")
        self._change("add", "route", *onward, done=lambda: LAB in self.routes())

    def lower_interface(self) -> None:
        for route in sorted(self.routes()):
            self._delete_route(route)
        for address in self.addresses():
            self._delete_address(address)

    def _delete_route(self, route: ipaddress.IPv4Network) -> None:
        self._change("delete", "route", f"prefix={route}", done=lambda: route not in self.routes())

    def _delete_address(self, it: str) -> None:
        self._change("delete", "address", f"address={it}", done=lambda: it not in self.addresses())

    def _change_name_rules(self, change: str, leaving: int) -> None:
        count = f"'rules=' + @({_OUR_RULES}).Count"
        script = f"$ErrorActionPreference = 'Stop'; {change}; Clear-DnsClientCache; {count}"
        said = self._host.run(["powershell", "-NoProfile", "-NonInteractive", "-Command", script])
        if f"rules={leaving}" not in said.stdout.split():
            raise HarnessError(
                f"{self._host.agent.name}: PowerShell did not change the name resolution policy: "
                f"{' '.join(said.stderr.split())[:300] or 'it said nothing'}"
            )

    def join(self, address: str) -> None:
        host = self._host
        host.address = address
        self.raise_interface()
        scope = (f"localip={LAB}", f"remoteip={LAB}")
        host.check(*_FIREWALL, "add", "rule", f"name={_MARK}", "dir=in", "action=allow", *scope)
        rule = f"-Namespace {_ZONES} -NameServers '{GATEWAY}' -Comment '{_MARK}'"
        self._change_name_rules(f"Add-DnsClientNrptRule {rule} | Out-Null", leaving=1)
        # A new address is of no use until Windows has made sure that nobody else has it.
        if not any(host.dial(GATEWAY, 53) in ("connected", "refused") for _ in ticks(_SETTLING)):
            raise HarnessError(
                f"{host.agent.name}: the lab's router does not answer; check that both ends of "
                "`link` are on one Ethernet segment, which lets unknown MAC addresses through"
            )

    def leave(self) -> None:
        """Removes whatever part of a `join` is there, this run's or a dead one's."""
        try:
            self.lower_interface()
        finally:
            # This fails when there is no such rule, and says so in the machine's language.
            self._host.run([*_FIREWALL, "delete", "rule", f"name={_MARK}"])
            self._change_name_rules(f"{_OUR_RULES} | Remove-DnsClientNrptRule -Force", leaving=0)
