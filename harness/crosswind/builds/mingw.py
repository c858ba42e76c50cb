"""Compiles Crosswind's own small Windows programs, on this machine."""

from collections.abc import Sequence
from pathlib import Path

from crosswind.system import programs
from crosswind.system.cache import Cache, digest, file_digest

COMPILER = ("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64-win32")


def compile_for_windows(
    name: str, sources: Sequence[Path], cache: Cache, options: Sequence[str] = ()
) -> Path:
    """The program needs no DLL but Windows' own. `sources` include their headers."""
    flags = ["-Os", "-s", "-Wl,--no-insert-timestamp", *options]
    file = f"{name}.exe"

    def make(folder: Path) -> dict[str, str]:
        code = [str(path) for path in sources if path.suffix == ".c"]
        argv = [programs.require(*COMPILER), *code, *flags, "-o", str(folder / file)]
        programs.run_to_completion(argv, f"compiling {file}")
        return {"sha256": file_digest(folder / file)}

    recipe = f"windows-{name}-{digest(*flags, *map(file_digest, sources))[:16]}"
    return cache.get(recipe, make, needs=[file]).folder / file
