"""Lays the files of `--replace` over a host's own, and finds out whether they can run there.

A host's root is a writable layer over the cached build, so the build itself never changes.
"""

import contextlib
import re
from collections.abc import Sequence

from crosswind.builds.build import Build, Replacement
from crosswind.builds.formats.contents import PROGRAMS
from crosswind.model.errors import UsageError
from crosswind.model.files import suggest
from crosswind.runtimes.host import Completed, Host

_LOADERS = {"linux-x86_64": "/lib64/ld-linux-x86-64.so.2", "linux-i686": "/lib/ld-linux.so.2"}
#: The loader links a file and reports on it, without running any of it.
_TRACE = {"LD_TRACE_LOADED_OBJECTS": "1"}
_EVERY_SYMBOL = {**_TRACE, "LD_WARN": "1", "LD_BIND_NOW": "1"}
_COMPLAINT = re.compile(r"\S+ => not found|version `\S+' not found|undefined symbol: \S+")


def lay_replacements(host: Host, build: Build) -> None:
    places = _places(host, build) if build.replacements else {}
    for new in build.replacements:
        if new.name not in places:
            ours = [name for name in places if "condor" in name or "classad" in name]
            hint = suggest(new.name, ours)
            raise UsageError(
                f"--replace {new.source}: {build.source} has no file named {new.name}; "
                + (hint if hint.endswith("?") else "name it as the file that it replaces")
            )
        for path in places[new.name]:
            host.write(path, new.content, 0o755)


def check_replacements(host: Host, build: Build) -> None:
    """After they are laid. One that links and then misbehaves is for the tests to find."""
    places = _places(host, build)
    programs = [path for name in PROGRAMS for path in places.get(name, ())]
    for new in build.replacements:
        if any(host.read(path) != new.content for path in places[new.name]):
            raise UsageError(
                f"--replace {new.source}: in {build.source}, {new.name} is the same file as "
                "another that you replace; give one"
            )
        if problem := _link_problem(host, new, places[new.name][0], programs):
            raise UsageError(
                f"--replace {new.source}: cannot run on {build.source} ({problem}); rebuild it "
                "from the candidate's source on the same system, or give the whole build to --build"
            )


def _places(host: Host, build: Build) -> dict[str, list[str]]:
    """The paths of the build's programs and libraries, by name."""
    usual = [f"{build.release_dir}/{each}" for each in ("bin", "sbin", "lib", "lib64")]
    places: dict[str, list[str]] = {}
    for folder in dict.fromkeys([*usual, build.libexec, build.lib]):
        with contextlib.suppress(FileNotFoundError):
            for name in host.list_folder(folder):
                places.setdefault(name, []).append(f"{folder}/{name}")
    return places


def _link_problem(host: Host, new: Replacement, path: str, programs: Sequence[str]) -> str:
    """A library may leave symbols to its callers, but must have all that they ask of it."""
    loader = _LOADERS[new.platform.name]
    is_library = re.search(r"\.so(\.|$)", new.name)
    traced = host.run([loader, path], env=_TRACE if is_library else _EVERY_SYMBOL)
    wanted = re.search(r"^\s*(/\S+) => ", traced.stdout, re.MULTILINE)
    if wanted and not host.exists(wanted[1]):
        return f"its loader {wanted[1]} is not there"
    if problem := _complaints(traced):
        return problem
    for program in programs if is_library else ():
        if problem := _complaints(host.run([loader, program], env=_EVERY_SYMBOL)):
            return f"{program}: {problem}"
    return ""


def _complaints(traced: Completed) -> str:
    found = list(dict.fromkeys(_COMPLAINT.findall(traced.stdout + traced.stderr)))
    if found:
        return ", ".join(found[:3]) + (f" and {len(found) - 3} more" if found[3:] else "")
    if traced.status == 0 or "not a dynamic executable" in traced.stdout + traced.stderr:
        return ""
    return " ".join(traced.stderr.split()) or "it is truncated or damaged"
