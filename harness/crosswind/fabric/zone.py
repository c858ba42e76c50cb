"""What the lab's DNS says to whom, and the dnsmasq configuration that says it."""

import ipaddress
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from crosswind.model.placement import DOMAIN


class NoAnswer(Enum):
    #: The record does not exist.
    MISSING = "missing"
    #: The server refuses the query, which resolvers take for a temporary failure.
    FAILING = "failing"


#: From a name to its address, and from an address to its name.
Records = Mapping[str, str | NoAnswer]


@dataclass(frozen=True, eq=False)
class Override:
    records: Records
    #: The addresses of the hosts that get these answers. None for every host.
    viewers: frozenset[str] | None = None
    #: Seconds by which every answer to the viewers is late.
    delay: float = 0

    def reaches(self, viewer: str | None) -> bool:
        return self.viewers is None or viewer in self.viewers


def is_address(key: str) -> bool:
    return key.replace(".", "").isdigit()


def configuration(truth: Records, overrides: Sequence[Override]) -> str:
    """Later overrides win."""
    records = dict(truth)
    for override in overrides:
        records.update(override.records)
    lines = [f"local=/{DOMAIN}/", "local=/in-addr.arpa/", "address=/#/"]
    for key, answer in records.items():
        name = ipaddress.ip_address(key).reverse_pointer if is_address(key) else key
        if answer is NoAnswer.FAILING:
            # "#" stands for the upstream servers, of which there are none.
            lines.append(f"server=/{name}/#")
        elif isinstance(answer, str):
            lines.append(
                f"ptr-record={name},{answer}" if name != key else f"address=/{key}/{answer}"
            )
    return "".join(f"{line}\n" for line in lines)
