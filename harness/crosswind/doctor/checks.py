"""What `crosswind doctor` looks at, and what it makes of each answer."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from crosswind.builds import toxiproxy
from crosswind.builds.install import bootstrap
from crosswind.doctor.machines import examine_image, examine_machine, examine_qemu
from crosswind.doctor.site import Visit
from crosswind.lab.settings import Settings
from crosswind.model.errors import HarnessError, Unavailable, Violation
from crosswind.model.platforms import LINUX_I686
from crosswind.runtimes.container.network import check_containers
from crosswind.runtimes.namespace.limits import check_room_for
from crosswind.system.cache import Cache

_SCALE_HOSTS = 272
_SPACE_NEEDED = 2 << 30


@dataclass(frozen=True)
class Check:
    subject: str
    #: Returns what it found, or raises `HarnessError` with the remedy.
    probe: Callable[[], str | None]
    needed: bool = True


@dataclass(frozen=True)
class Finding:
    #: "no" is a lack that does not keep a run from starting.
    mark: Literal["ok", "no", "MISSING"]
    subject: str
    detail: str

    def __str__(self) -> str:
        return f"{self.mark:8}{self.subject}{f': {self.detail}' if self.detail else ''}"


def _debian() -> str | None:
    try:
        bootstrap.check_tools()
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
    cache, usual = settings.supply.cache, settings.runtimes.usual
    for runtime in settings.runtimes.for_labs:
        yield Check(
            f"{runtime.name} runtime", runtime.check, runtime.name == settings.runtimes.usual
        )
    yield Check("Debian builds", _debian)
    yield Check("Toxiproxy", lambda: _toxiproxy(cache))
    if usual == "namespace":
        yield Check("scale", lambda: check_room_for(_SCALE_HOSTS), needed=False)
    yield Check("cache", lambda: _space(cache))
    yield Check("i686 VM, for the release profile", partial(examine_qemu, LINUX_I686), needed=False)
    site = settings.runtimes.resources.site
    for name, image in site.images.items():
        yield Check(f"image {name}", partial(examine_image, image))
    for name, machine in site.machines.items():
        if not machine.is_windows:
            yield Check(f"machine {name}", partial(examine_machine, name, machine))
    for guests in (site.machines, site.images):
        for name, guest in guests.items():
            if guest.is_windows:
                with Visit(name, guest, settings) as visit:
                    yield from (Check(f"{name}, {what}", probe) for what, probe in visit.checks())


def examine(settings: Settings) -> Iterator[Finding]:
    """Each finding comes as soon as it is made, since a site's machines can be slow."""
    for check in _checks(settings):
        try:
            yield Finding("ok", check.subject, check.probe() or "")
        except (HarnessError, Violation, OSError) as error:
            yield Finding("MISSING" if check.needed else "no", check.subject, str(error))
