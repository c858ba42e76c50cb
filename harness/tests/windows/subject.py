"""Hosts on Wine, for the contract test and for the driver's own."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path

from crosswind.runtimes.windows.channel import build_probe
from crosswind.runtimes.windows.host import WindowsHost
from crosswind.runtimes.windows.machine import borrow
from crosswind.system.cache import Cache

from ..runtimes.subjects import Programs, Subject
from .wine import ADDRESS, NAME, WineMachine


def host_on(wine: WineMachine, **settings: object) -> "closing[WindowsHost]":
    return closing(borrow("runner", wine.described(**settings), wine.connect, Cache()))


def install_probe(host: WindowsHost, folder: str = "") -> str:
    path = f"{folder or host.scratch}/probe.exe"
    host.write(path, build_probe(Cache()).read_bytes())
    return path


@contextmanager
def subject_on_wine(folder: Path) -> Iterator[Subject]:
    with closing(WineMachine(folder)) as wine, host_on(wine) as host:
        probe = install_probe(host)
        programs = Programs(**{each.name: (probe, each.name) for each in fields(Programs)})
        yield Subject(host, ADDRESS, NAME, programs)
