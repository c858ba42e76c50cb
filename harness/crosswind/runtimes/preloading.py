"""Small libraries of our own, which every program of a Linux host loads."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from crosswind.runtimes.host import Host
from crosswind.system import programs
from crosswind.system.cache import Cache, digest, file_digest

_PRELOAD = "/etc/ld.so.preload"


def compiled(source: Path, options: Sequence[str], cache: Cache) -> bytes:
    flags, name = ["-shared", "-fPIC", "-O1", *options], f"{source.stem}.so"

    def make(folder: Path) -> dict[str, str]:
        compiler = programs.require("cc", "gcc libc6-dev")
        argv = [compiler, *flags, "-o", str(folder / name), str(source)]
        programs.run_to_completion(argv, f"compiling the {source.stem}")
        return {"sha256": file_digest(folder / name)}

    recipe = f"{source.stem}-{digest(*flags, file_digest(source))[:16]}"
    return (cache.get(recipe, make, needs=[name]).folder / name).read_bytes()


def preload(host: Host, path: str, library: bytes) -> None:
    """The host's root is a writable layer, so the cached build does not change."""
    host.write(path, library, 0o755)
    others = b""
    with suppress(FileNotFoundError):
        others = host.read(_PRELOAD)
    host.write(_PRELOAD, others + f"\n{path}\n".encode())
