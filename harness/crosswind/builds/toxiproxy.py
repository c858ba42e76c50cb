"""Finds the Toxiproxy server, or gets one. Debian does not package it."""

import shutil
import urllib.request
from pathlib import Path

from crosswind.builds.build import Progress
from crosswind.model.errors import HarnessError, Unavailable
from crosswind.system import programs
from crosswind.system.cache import Cache, file_digest

VERSION = "2.12.0"
PROGRAM = "toxiproxy-server"
_MODULE = f"github.com/Shopify/toxiproxy/v2/cmd/server@v{VERSION}"
_RELEASE = (
    f"https://github.com/Shopify/toxiproxy/releases/download/v{VERSION}/{PROGRAM}-linux-amd64"
)
_RELEASE_SHA256 = "556d891134a3c582dc1e1a3f7335fd55142e5965769855a00b944e13e48302fc"
_RECIPE = f"toxiproxy-{VERSION}"


def find_toxiproxy(cache: Cache) -> Path | None:
    if on_path := shutil.which(PROGRAM):
        return Path(on_path)
    entry = cache.find(_RECIPE, [PROGRAM])
    return entry.folder / PROGRAM if entry else None


def prepare_toxiproxy(cache: Cache, progress: Progress) -> Path:
    """One on PATH; else one built with Go; else the upstream release, checked by its checksum."""

    def make(folder: Path) -> dict[str, str]:
        failures = []
        for obtain in (_compile, _download):
            try:
                obtain(folder / PROGRAM, progress)
                return {"version": VERSION, "sha256": file_digest(folder / PROGRAM)}
            except (HarnessError, OSError) as error:
                failures.append(str(error).strip().splitlines()[-1])
        raise Unavailable(
            f"cannot get the Toxiproxy server ({'; '.join(failures)}); "
            f"install Go 1.23 or later, or put {PROGRAM} on PATH"
        )

    return find_toxiproxy(cache) or cache.get(_RECIPE, make, needs=[PROGRAM]).folder / PROGRAM


def _compile(target: Path, progress: Progress) -> None:
    go = shutil.which("go") or shutil.which("/usr/local/go/bin/go")
    if go is None:
        raise Unavailable("Go is not installed")
    progress(f"Toxiproxy {VERSION}: building with Go")
    environment = {"CGO_ENABLED": "0", "GOBIN": str(target.parent)}
    programs.run_to_completion([go, "install", _MODULE], "go install", env=environment)
    (target.parent / "server").rename(target)


def _download(target: Path, progress: Progress) -> None:
    progress(f"Toxiproxy {VERSION}: downloading the upstream release")
    with urllib.request.urlopen(_RELEASE, timeout=60) as response:
        target.write_bytes(response.read())
    if file_digest(target) != _RELEASE_SHA256:
        raise HarnessError("the downloaded release has the wrong checksum")
    target.chmod(0o755)
