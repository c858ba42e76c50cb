"""Addresses for a host's further interfaces, in the family of its own address."""

from typing import NamedTuple


class Extra(NamedTuple):
    address: str
    prefix: int

    @property
    def interface(self) -> str:
        """As `add_interface` takes it."""
        return f"{self.address}/{self.prefix}"


def unroutable(node) -> Extra:
    """Reserved for documentation. HTCondor takes it for a public address, and so prefers it."""
    return Extra("2001:db8::7", 64) if ":" in node.address else Extra("198.51.100.7", 24)


def private(node) -> Extra:
    return Extra("fd00:7::7", 64) if ":" in node.address else Extra("192.168.7.7", 24)
