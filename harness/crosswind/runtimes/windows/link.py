"""Joins a Windows machine's spare interface to a lab's fabric, and takes it off again.

Only the lab's own addresses and names are sent there: the default route and the name servers
stay as they are. A command's status and text prove nothing, so each effect is looked for.
"""

from ipaddress import IPv4Address, IPv4Network

from crosswind.model.errors import HarnessError, NotApplicable
from crosswind.model.files import suggest
from crosswind.model.placement import DOMAIN
from crosswind.runtimes.controls import Controls
from crosswind.runtimes.network import GATEWAY
from crosswind.runtimes.windows.host import WindowsHost
from crosswind.waiting.waits import ticks

LAB = IPv4Network(f"{GATEWAY}/16", strict=False)
_ROUTER = IPv4Network(GATEWAY)

#: The name of the firewall rule, and the comment on the name resolution rule.
_MARK = "crosswind-lab"
_FIREWALL = ("netsh", "advfirewall", "firewall")
_ZONES = f"'.{DOMAIN}','.{LAB.network_address.reverse_pointer.split('.', 2)[2]}'"
_OUR_RULES = f"Get-DnsClientNrptRule | Where-Object Comment -eq '{_MARK}'"
_SETTLING = 15.0


class LabLink(Controls):
    """All that can be done to a machine that is not Crosswind's to cut off or fill up."""

    def __init__(self, host: WindowsHost, name_or_mac: str) -> None:
        super().__init__(host.name)
        self._host = host
        cards = host.agent.table("interfaces", 3)
        found = [index for index, name, mac in cards if name_or_mac.lower() in (name.lower(), mac)]
        if not found:
            fix = suggest(name_or_mac, [name for _, name, _ in cards])
            raise HarnessError(f"{host.agent.name}: no interface {name_or_mac!r}; {fix}")
        self._interface = found[0]

    def _cannot(self, action: str, able: str = "") -> NotApplicable:
        return NotApplicable(f"{self._name} is a Windows machine, where Crosswind cannot {action}")

    def _present(self) -> dict[str, str]:
        """The lab's routes and then its addresses on this interface, each with its kind."""
        routes = self._host.agent.table("routes", 3)
        nets = {IPv4Network(f"{to}/{mask}") for to, mask, on in routes if on == self._interface}
        found = {str(net): "route" for net in (LAB, _ROUTER) if net in nets}
        for address, on in self._host.agent.table("addresses", 2):
            if on == self._interface and IPv4Address(address) in LAB:
                found[address] = "address"
        return found

    def _change(self, verb: str, kind: str, it: str, *details: str) -> None:
        card, key = ("name", "address") if kind == "address" else ("interface", "prefix")
        # The active store is forgotten at a restart, so a dead run's changes do not last.
        which = (f"{card}={self._interface}", f"{key}={it}", *details, "store=active")
        said = self._host.run(["netsh", "interface", "ipv4", verb, kind, *which])
        patience = 0 if said.status else _SETTLING
        if not any((it in self._present()) == (verb == "add") for _ in ticks(patience)):
            raise HarnessError(f"{self._host.agent.name}: no effect, although {said}")

    def link_is_up(self) -> bool:
        return "address" in self._present().values()

    def set_link(self, *, up: bool) -> None:
        """The interface that SSH uses is left alone."""
        for it, kind in self._present().items():
            self._change("delete", kind, it)
        if up:
            # With a /32 address it has no neighbour but the router.
            self._change("add", "address", self._host.address, "mask=255.255.255.255")
            self._change("add", "route", str(_ROUTER))
            self._change("add", "route", str(LAB), f"nexthop={GATEWAY}")

    def renumber(self, address: str) -> None:
        self._host.address = address
        self.set_link(up=True)

    def _change_name_rules(self, change: str, leaving: int) -> None:
        count = f"'rules=' + @({_OUR_RULES}).Count"
        said = self._host.powershell(f"{change}; Clear-DnsClientCache; {count}")
        if f"rules={leaving}" not in said.stdout.split():
            raise HarnessError(
                f"{self._host.agent.name}: PowerShell did not change the name resolution policy: "
                f"{' '.join(said.stderr.split())[:300] or 'it said nothing'}"
            )

    def join(self, address: str) -> None:
        host = self._host
        host.controls = self
        self.renumber(address)
        # Windows puts a network that it cannot identify, as it cannot a lab, in the Public profile.
        scope = ("profile=any", f"localip={LAB}", f"remoteip={LAB}")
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
            self.set_link(up=False)
        finally:
            # This fails when there is no such rule, and says so in the machine's language.
            self._host.run([*_FIREWALL, "delete", "rule", f"name={_MARK}"])
            self._change_name_rules(f"{_OUR_RULES} | Remove-DnsClientNrptRule -Force", leaving=0)
