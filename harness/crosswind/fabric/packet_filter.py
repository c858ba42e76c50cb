"""nftables on the router. A fault owns a table in each family, and they come and go in one step."""

import itertools
import json
from collections.abc import Iterable, Mapping, Sequence

from crosswind.fabric.agent.tap import FORGED_MARK
from crosswind.fabric.channel import Channel
from crosswind.model.errors import HarnessError
from crosswind.runtimes.addresses import Family

#: Filtering comes before address translation, so that it sees a relayed link's true ends.
_HOOKS = {
    "early": "type filter hook prerouting priority -300",
    "filter": "type filter hook prerouting priority -150",
    "redirect": "type nat hook prerouting priority -100",
    "reply": "type filter hook output priority -300",
    "disguise": "type nat hook postrouting priority 100",
}

#: Put this in a rule to count its packets as hits.
HIT = 'counter name "hits"'
#: What nftables calls each family, in a rule and as a kind of table.
IP: dict[Family, str] = {"ipv4": "ip", "ipv6": "ip6"}

#: The rules of each chain, under the keys of `_HOOKS`, and any "declarations" of sets.
Table = Mapping[str, Sequence[str]]


def any_of(values: Iterable[object]) -> str:
    return f"{{ {', '.join(map(str, values))} }}"


def _table(family: Family, name: str, table: Table) -> str:
    body = "".join(
        f"chain {chain}_chain {{\n{_HOOKS[chain]};\n" + "".join(f"{r}\n" for r in rules) + "}\n"
        for chain, rules in table.items()
        if chain != "declarations"
    )
    declarations = "\n".join(table.get("declarations", ()))
    title = f"table {IP[family]} {name}"
    # Declaring the table before deleting it makes this a replacement whether or not it exists.
    return f"{title}\ndelete {title}\n{title} {{\ncounter hits {{}}\n{declarations}\n{body}}}\n"


class PacketFilter:
    def __init__(self, channel: Channel, families: Sequence[Family]) -> None:
        self._channel = channel
        self._numbers = itertools.count(1)
        #: The families in which each name has a table.
        self._families: dict[str, list[Family]] = {}
        # Tracking has to see a connection from its start, and translated connections break
        # when the last NAT chain goes. So these stay for the life of the lab.
        lasting: Table = {
            "filter": ["ct state new accept"],
            "redirect": [],
            "disguise": [],
            "reply": [f"meta mark {FORGED_MARK} notrack"],
        }
        self.put("fabric", dict.fromkeys(families, lasting))

    def _nft(self, script: str) -> str:
        return self._channel.run("nft", "-j", script)

    def put(self, name: str, tables: Mapping[Family, Table]) -> None:
        """Adds or replaces the tables of this name."""
        self._nft("".join(_table(family, name, table) for family, table in tables.items()))
        self._families[name] = list(tables)

    def add(self, tables: Mapping[Family, Table]) -> str:
        """Adds tables under a new name, and returns the name."""
        name = f"fault{next(self._numbers)}"
        self.put(name, tables)
        return name

    def hits(self, name: str) -> int:
        listings = (self._nft(f"list counter {IP[f]} {name} hits") for f in self._families[name])
        return sum(json.loads(each)["nftables"][-1]["counter"]["packets"] for each in listings)

    def remove(self, name: str) -> None:
        self._nft("\n".join(f"delete table {IP[f]} {name}" for f in self._families.pop(name)))
        if name in self.tables():
            raise HarnessError(f"the packet filter kept {name} after it was deleted")

    def tables(self) -> list[str]:
        listing = json.loads(self._nft("list tables"))["nftables"]
        return [each["table"]["name"] for each in listing if "table" in each]
