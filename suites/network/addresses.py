"""Reads the addresses that daemons advertise, such as `<10.0.0.1:9618?addrs=...&sock=...>`."""

import re


def endpoint(ad) -> tuple[str, int]:
    """The primary IP address and port of an ad's MyAddress."""
    host, port = re.match(r"<\[?([^\]?]+)\]?:(\d+)", ad["MyAddress"]).groups()
    return host, int(port)


def hosts(ad) -> list[str]:
    """Every IP address that an ad's MyAddress offers."""
    entries = re.search(r"addrs=([^&>]+)", ad["MyAddress"])[1].split("+")
    return [entry.rpartition("-")[0].strip("[]").replace("-", ":") for entry in entries]
