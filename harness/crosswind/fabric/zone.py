"""What the lab's DNS says to whom, and the dnsmasq configuration that says it."""

import ipaddress
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from crosswind.model.placement import DOMAIN
from crosswind.runtimes.addresses import FAMILIES, Family, family_of, only


class NoAnswer(Enum):
    #: The record does not exist.
    MISSING = "missing"
    #: The server refuses the query, which resolvers take for a temporary failure.
    FAILING = "failing"


#: From a name to its address or addresses, and from an address to its name.
Records = Mapping[str, str | tuple[str, ...] | NoAnswer]
#: What a query asks for: a name, which may be under `.arpa`, and a type of record.
Question = tuple[str, str]

_TYPES: dict[Family, str] = {"ipv4": "A", "ipv6": "AAAA"}


@dataclass(frozen=True, eq=False)
class Override:
    records: Records
    #: The addresses of the hosts that get these answers. None for every host.
    viewers: frozenset[str] | None = None
    #: Seconds by which every answer to the viewers is late.
    delay: float = 0
    #: The records of any other family stay as they are.
    families: tuple[Family, ...] = ("ipv4",)

    def reaches(self, viewer: str | None) -> bool:
        return self.viewers is None or viewer in self.viewers

    @cached_property
    def answers(self) -> dict[Question, str | NoAnswer]:
        return _answers(self.records, self.families)

    def delays(self, question: Question) -> bool:
        return self.delay > 0 and question[1] in ("PTR", *(_TYPES[f] for f in self.families))


def is_address(key: str) -> bool:
    return ":" in key or key.replace(".", "").isdigit()


def _answers(records: Records, families: Sequence[Family]) -> dict[Question, str | NoAnswer]:
    answers: dict[Question, str | NoAnswer] = {}
    for key, answer in records.items():
        if is_address(key):
            if family_of(key) in families:
                assert not isinstance(answer, tuple)
                answers[ipaddress.ip_address(key).reverse_pointer, "PTR"] = answer
            continue
        given = (answer,) if isinstance(answer, str) else answer
        for family in families:
            found = (given,) if isinstance(given, NoAnswer) else only(family, given)
            answers[key, _TYPES[family]] = found[0] if found else NoAnswer.MISSING
    return answers


def configuration(truth: Mapping[str, tuple[str, ...]], overrides: Sequence[Override]) -> str:
    """`truth` has the addresses of each name. Later overrides win."""
    backwards = {address: name for name, addresses in truth.items() for address in addresses}
    answers = _answers({**truth, **backwards}, FAMILIES["dual"])
    for override in overrides:
        answers.update(override.answers)
    lines = [f"local=/{DOMAIN}/", "local=/in-addr.arpa/", "local=/ip6.arpa/", "address=/#/"]
    for (name, kind), answer in answers.items():
        if answer is NoAnswer.FAILING:
            # "#" stands for the upstream servers, of which there are none.
            lines.append(f"server=/{name}/#")
        elif isinstance(answer, str):
            lines.append(
                f"ptr-record={name},{answer}" if kind == "PTR" else f"address=/{name}/{answer}"
            )
    return "".join(f"{line}\n" for line in dict.fromkeys(lines))
