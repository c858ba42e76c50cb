"""Finds the functions of a build's daemons, and where in which file each begins."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from crosswind.builds.build import Build
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.functions import DAEMONS, LIBRARY, Function, shipped_scope
from crosswind.runtimes.host import Host
from crosswind.system import programs
from crosswind.system.cache import Cache, digest

#: The addresses of each function in one file, by name. A constructor has several.
Symbols = Mapping[str, list[int]]
#: Where a function begins: the name of a file, and an address in it.
Places = list[tuple[str, int]]

#: It has no functions to speak of, but runs the library's code for the shared port.
SHARED_PORT = "condor_shared_port"
#: Only a program that has the library linked in defines this.
_OF_THE_LIBRARY = "DaemonCore::Driver()"
_CLASSADS = "libclassad"


def functions_of(
    build: Build, cache: Cache, on_a_host: Callable[[], AbstractContextManager[Host]]
) -> dict[Function, Places]:
    """Those that are watched, in the order of their programs and names."""

    def make(folder: Path) -> dict[str, str]:
        with on_a_host() as host:
            found = {name: _read(host.read(path)) for name, path in _files(host, build).items()}
        (folder / "symbols.json").write_text(json.dumps(found), encoding="utf-8")
        return {"of": recipe}

    recipe = f"symbols-{digest(build.record('').sha256, build.platform.name)[:16]}"
    entry = cache.get(recipe, make, needs=["symbols.json"])
    symbols = json.loads((entry.folder / "symbols.json").read_text(encoding="utf-8"))
    if bare := [name for name in DAEMONS if "main_config()" not in symbols.get(name, {})]:
        raise UsageError(
            f"{build.source}: there are no symbols in {', '.join(bare)}, so its functions cannot "
            "be found; give a build that is not stripped, or that was linked with -rdynamic"
        )
    return attribute(symbols)


def attribute(symbols: Mapping[str, Symbols]) -> dict[Function, Places]:
    """The shadow has its own copy of the libraries, whose functions are not the shadow's."""
    library = {name for file in symbols if file.startswith(LIBRARY) for name in symbols[file]}
    classads = {name for file in symbols if file.startswith(_CLASSADS) for name in symbols[file]}
    places: dict[Function, Places] = defaultdict(list)
    for file, own in symbols.items():
        linked_in = _OF_THE_LIBRARY in own
        for name, addresses in own.items():
            if linked_in and name in library:
                places[Function(LIBRARY, name)] += [(file, each) for each in addresses]
            elif file in DAEMONS and not (linked_in and name in classads):
                places[Function(file, name)] += [(file, each) for each in addresses]
    order = (*DAEMONS, LIBRARY)
    watched = filter(shipped_scope().watches, places)
    return {f: places[f] for f in sorted(watched, key=lambda f: (order.index(f.program), f.name))}


def _files(host: Host, build: Build) -> dict[str, str]:
    paths = {name: f"{build.release_dir}/sbin/{name}" for name in DAEMONS}
    for folder in (build.lib, f"{build.release_dir}/lib", f"{build.release_dir}/lib64"):
        with suppress(FileNotFoundError):
            names = [name for name in host.list_folder(folder) if ".so" in name]
            paths |= {n: f"{folder}/{n}" for n in names if n.startswith((LIBRARY, _CLASSADS))}
    return paths


def _read(content: bytes) -> Symbols:
    """Global functions only, which a stripped daemon still exports. So all builds count alike."""
    found: dict[str, set[int]] = defaultdict(set)
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        for table in (["--dynamic"], []):
            done = programs.run(["nm", "--demangle", "--defined-only", *table, file.name])
            if done.status != 0:
                raise HarnessError(f"nm failed: {done.complaint}")
            for address, kind, name in (line.split(" ", 2) for line in done.text.splitlines()):
                if kind == "T":
                    found[name].add(int(address, 16))
    return {name: sorted(addresses) for name, addresses in found.items()}
