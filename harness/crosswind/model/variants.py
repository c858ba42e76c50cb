"""The ways in which a lab can differ from the default one, whatever its topology.

A new way is a field of `Variant`, an entry in `PLURALS`, an option of its name, and a list in
`KnownIssue`. Markers, ids, profiles and reports follow from those.
"""

import typing
from collections.abc import Mapping
from typing import Literal

from crosswind.model.files import Table

Network = Literal["ipv4", "ipv6", "dual"]
Security = Literal["idtokens", "ssl", "password", "kerberos", "host"]
Timers = Literal["short", "default"]

#: Some of a variant's fields. A record has those that are not the defaults.
Choices = Mapping[str, str]


class Variant(Table):
    network: Network = "ipv4"
    security: Security = "idtokens"
    timers: Timers = "short"

    @property
    def unusual(self) -> dict[str, str]:
        return self.model_dump(exclude_defaults=True)

    @property
    def clash(self) -> str:
        """Why the releases that have been tried cannot run in this variant, if that is so."""
        if self.security == "kerberos" and self.network != "ipv4":
            return "Kerberos fails over IPv6 in HTCondor (reports/findings/kerberos-over-ipv6.md)"
        return ""

    def changed(self, choices: Choices) -> "Variant":
        return self.model_copy(update=choices)


#: The values of each field of a variant, the default first. No two fields share a value.
DIMENSIONS: dict[str, tuple[str, ...]] = {
    name: typing.get_args(field.annotation) for name, field in Variant.model_fields.items()
}
#: The fields that the release and nightly profiles vary by themselves.
CROSSED = {name: DIMENSIONS[name] for name in ("network", "security")}
#: The key that lists some of a field's values, in `applies` and in a known issue.
PLURALS = {"network": "networks", "security": "securities", "timers": "timers"}
#: The field that has each value which can stand in a test's id.
FIELDS = {value: name for name, values in CROSSED.items() for value in values}


def _ordered(choices: Choices) -> list[tuple[str, str]]:
    """A later release's record may have fields that this one does not know."""
    return [(name, choices[name]) for name in {**DIMENSIONS, **choices} if name in choices]


def _word(name: str, value: str) -> str:
    """Alone, "default" would be taken for the default variant."""
    return f"{value}_{name}" if value == "default" else value


def name_of(choices: Choices) -> str:
    """As in "ipv6+ssl". Empty for the default variant."""
    return "+".join(_word(name, value) for name, value in _ordered(choices))


def options_for(choices: Choices) -> list[str]:
    return [f"--{name}={value}" for name, value in _ordered(choices)]


def rank(name: str) -> list[tuple[int, str]]:
    """Sorts the names of variants field by field, the default first."""
    words = name.split("+")
    known = [
        next((n for n, value in enumerate(own) if _word(field, value) in words), 0)
        for field, own in DIMENSIONS.items()
    ]
    return [*((place, "") for place in known), (0, name)]
