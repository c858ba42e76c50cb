"""nftables on the router. Each fault owns one table, which comes and goes in one step."""

import itertools
import json
from collections.abc import Iterable, Sequence

from crosswind.fabric.agent.tap import FORGED_MARK
from crosswind.fabric.channel import Channel
from crosswind.model.errors import HarnessError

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


def any_of(values: Iterable[object]) -> str:
    return f"{{ {', '.join(map(str, values))} }}"


def _table(name: str, declarations: str, chains: dict[str, Sequence[str]]) -> str:
    body = "".join(
        f"chain {chain}_chain {{\n{_HOOKS[chain]};\n" + "".join(f"{r}\n" for r in rules) + "}\n"
        for chain, rules in chains.items()
    )
    # Declaring the table before deleting it makes this a replacement whether or not it exists.
    reset = f"table ip {name}\ndelete table ip {name}\n"
    return f"{reset}table ip {name} {{\ncounter hits {{}}\n{declarations}\n{body}}}\n"


class PacketFilter:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._numbers = itertools.count(1)
        # Tracking has to see a connection from its start, and translated connections break
        # when the last NAT chain goes. So these stay for the life of the lab.
        self.put(
            "fabric",
            filter=["ct state new accept"],
            redirect=[],
            disguise=[],
            reply=[f"meta mark {FORGED_MARK} notrack"],
        )

    def _nft(self, script: str) -> str:
        return self._channel.run("nft", "-j", script)

    def put(self, name: str, declarations: str = "", **chains: Sequence[str]) -> None:
        """Adds or replaces a table. `chains` are the keys of `_HOOKS`."""
        self._nft(_table(name, declarations, chains))

    def add(self, declarations: str = "", **chains: Sequence[str]) -> str:
        """Adds a table under a new name, and returns the name."""
        name = f"fault{next(self._numbers)}"
        self.put(name, declarations, **chains)
        return name

    def hits(self, name: str) -> int:
        listing = json.loads(self._nft(f"list counter ip {name} hits"))
        return int(listing["nftables"][-1]["counter"]["packets"])

    def remove(self, name: str) -> None:
        self._nft(f"delete table ip {name}")
        if name in self.tables():
            raise HarnessError(f"the packet filter kept {name} after it was deleted")

    def tables(self) -> list[str]:
        listing = json.loads(self._nft("list tables"))["nftables"]
        return [each["table"]["name"] for each in listing if "table" in each]
