"""Shows, from what HTCondor itself says, that a pool authenticates by the method it was given."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from crosswind.condor.config import LABEL
from crosswind.condor.node import Node
from crosswind.model.errors import HarnessError, ToolFailed

_METHOD = "AuthenticationMethod"


def methods_by_host(ads: Iterable[Mapping[str, Any]], hosts: Iterable[str]) -> dict[str, set[str]]:
    """What a collector noted of these hosts as their ads came in. "" stands for no method."""
    wanted = set(hosts)
    found: dict[str, set[str]] = {}
    for ad in ads:
        # FS cannot succeed between hosts, yet an update that came over UDP may be stamped with it.
        if ad.get(LABEL) in wanted and ad.get(_METHOD) != "FS":
            found.setdefault(ad[LABEL], set()).add(ad.get(_METHOD) or "")
    return found


def prove_by_ads(manager: Node, others: Iterable[Node], method: str) -> bool:
    """False while the collector has no ad from another host. Its own host needs no method."""
    try:
        ads = manager.status("-any", "-attributes", f"{LABEL},{_METHOD}")
    except ToolFailed:
        return False
    found = methods_by_host(ads, (node.name for node in others))
    for host, used in found.items():
        _require(method, used, f"{host} authenticated to the collector on {manager}")
    return bool(found)


def prove_by_asking(manager: Node, method: str) -> None:
    """For a pool of one host. A tool offers the collector that method alone."""
    offer = {"_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS": method} if method else {}
    address = manager.address_file("collector")[0]
    unshown = f"nothing shows that {manager} authenticates by {_said(method)}"
    try:
        done = manager.try_tool("condor_ping", "-verbose", "-address", address, "DAEMON", env=offer)
    except ToolFailed as hung:
        raise HarnessError(f"{unshown}: {hung}") from None
    if not (used := re.search(r"(?m)^Authenticat(?:ed using|ion): *(\S+)", done.stdout)):
        raise HarnessError(f"{unshown}: {done}")
    _require(method, {used[1].removeprefix("none")}, f"a tool authenticated to {manager}")


def _require(method: str, used: set[str], who: str) -> None:
    if other := used - {method}:
        raise HarnessError(
            f"{who} by {_said(min(other))}, and the lab was to use {_said(method)}; "
            "look for a SEC_ knob in --config, --set or the test"
        )


def _said(method: str) -> str:
    return method or "no method"
