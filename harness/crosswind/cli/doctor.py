"""`crosswind doctor`: leaves no change, and exits 3 if this run could not start."""

import shutil
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from crosswind.builds import toxiproxy
from crosswind.builds.sources import debian
from crosswind.doctor.machines import examine_image, examine_machine, examine_qemu
from crosswind.doctor.site import windows_checks
from crosswind.lab.settings import Settings
from crosswind.model.errors import HarnessError, Unavailable
from crosswind.model.platforms import LINUX_I686
from crosswind.model.results import EXIT_STATUS
from crosswind.run.options import lab_settings
from crosswind.runtimes.container.network import check_containers
from crosswind.runtimes.namespace.limits import check_room_for
from crosswind.runtimes.namespace.network import check_namespaces
from crosswind.system.cache import Cache

_SCALE_HOSTS = 272
_SPACE_NEEDED = 2 << 30


@dataclass(frozen=True)
class Check:
    subject: str
    #: Returns what it found, or raises `HarnessError` with the remedy.
    probe: Callable[[], str | None]
    needed: bool = True


def _debian() -> str | None:
    try:
        debian.check_tools()
    except Unavailable as lack:
        try:
            return f"in a container on {check_containers()}, because {lack}"
        except Unavailable:
            raise lack from None
    return None


def _toxiproxy(cache: Cache) -> str:
    return str(toxiproxy.find_toxiproxy(cache) or "not here yet; `crosswind setup` gets it")


def _space(cache: Cache) -> str:
    existing = next(each for each in (cache.folder, *cache.folder.parents) if each.exists())
    free = shutil.disk_usage(existing).free
    found = f"{free / 2**30:.0f} GB free for {cache.folder}"
    if free < _SPACE_NEEDED:
        raise Unavailable(f"only {found}; make room, or set CROSSWIND_CACHE")
    return found


def _checks(settings: Settings) -> Iterator[Check]:
    cache = settings.supply.cache
    yield Check("namespace runtime", check_namespaces, settings.runtimes.usual == "namespace")
    yield Check("container runtime", check_containers, settings.runtimes.usual == "container")
    yield Check("Debian builds", _debian)
    yield Check("Toxiproxy", lambda: _toxiproxy(cache))
    if settings.runtimes.usual == "namespace":
        yield Check("scale", lambda: check_room_for(_SCALE_HOSTS), needed=False)
    yield Check("cache", lambda: _space(cache))
    yield Check("i686 VM, for the release profile", partial(examine_qemu, LINUX_I686), needed=False)
    site = settings.runtimes.machines.site
    for name, image in site.images.items():
        yield Check(f"image {name}", partial(examine_image, image))
    for name, machine in site.machines.items():
        if not machine.is_windows:
            yield Check(f"machine {name}", partial(examine_machine, name, machine))
    for guests in (site.machines, site.images):
        for name, guest in guests.items():
            if guest.is_windows:
                yield from (Check(*each) for each in windows_checks(name, guest, settings))


def main(options: Namespace) -> int:
    status = 0
    for check in _checks(lab_settings(options)):
        try:
            mark, found = "ok", check.probe()
        except HarnessError as error:
            mark, found = "MISSING" if check.needed else "no", str(error)
            status = EXIT_STATUS["incomplete"] if check.needed else status
        print(f"{mark:8}{check.subject}{f': {found}' if found else ''}", flush=True)
    return status
