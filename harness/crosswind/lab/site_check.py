"""Tries a site's configuration before any test does, so that HTCondor is not blamed for it."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from crosswind.condor.node import Node
from crosswind.condor.redaction import redact
from crosswind.lab.lab import Lab
from crosswind.lab.settings import Settings
from crosswind.model.errors import UsageError, Violation
from crosswind.model.placement import Placement
from crosswind.model.site_config import SiteConfig
from crosswind.model.topology import Topology

_COMPLAINT = r"ERROR|DENIED|[Ff]ailed to|[Ii]nvalid|Can't find my"
_MAX_QUOTED = 3


def start_or_blame_site(lab: Lab) -> None:
    """Builds and starts the lab. If only the site's files keep it from starting, they are bad."""
    try:
        lab.build()
        lab.start()
    except Violation as failure:
        if not lab.settings.site_config.layers:
            raise
        said = [each for node in lab.nodes for each in _complaints(node, str(failure))][
            :_MAX_QUOTED
        ]
        lab.close()
        if not _starts_without_site(lab.topology, lab.placements, lab.settings):
            raise
        cause = "; ".join([*(each.text for each in failure.failures), *said])
        raise UsageError(
            redact(f"the pool starts without your configuration, but not with it: {cause}")
        ) from None


def _complaints(node: Node, told: str) -> list[str]:
    """Each daemon's last complaint, of those that have not been `told` already."""
    found = []
    for name in ("master", "collector", "schedd", "startd"):
        news = [line.text for line in node.log(name, _COMPLAINT) if line.text not in told]
        found += [f"the {name} on {node} says: {text[:300]}" for text in news[-1:]]
    return found


def _starts_without_site(shape: Topology, hosts: Sequence[Placement], settings: Settings) -> bool:
    plain = replace(settings, site_config=SiteConfig())
    with Lab(shape, hosts, plain) as control, contextlib.suppress(Violation):
        control.build()
        control.start()
        return True
    return False
