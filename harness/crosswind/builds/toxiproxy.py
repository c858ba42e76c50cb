"""Finds the Toxiproxy server, or builds one. Debian does not package it."""

import shutil
import tempfile
from pathlib import Path

from crosswind.builds.build import Progress
from crosswind.builds.install.bootstrap import bootstrap
from crosswind.model.errors import HarnessError, Unavailable
from crosswind.model.platforms import LINUX_X86_64
from crosswind.system import programs
from crosswind.system.cache import Cache, file_digest

VERSION = "2.12.0"
PROGRAM = "toxiproxy-server"
_MODULE = f"github.com/Shopify/toxiproxy/v2/cmd/server@v{VERSION}"
_USUAL_GO = "/usr/local/go/bin/go"
_RECIPE = f"toxiproxy-{VERSION}"


def find_toxiproxy(cache: Cache) -> Path | None:
    if on_path := shutil.which(PROGRAM):
        return Path(on_path)
    entry = cache.find(_RECIPE, [PROGRAM])
    return entry.folder / PROGRAM if entry else None


def prepare_toxiproxy(cache: Cache, progress: Progress) -> Path:
    """One on PATH; else one built with this machine's Go; else one built with Debian's."""

    def make(folder: Path) -> dict[str, str]:
        failures = []
        for find_go in (_installed_go, _debians_go):
            try:
                with tempfile.TemporaryDirectory(dir=folder) as scratch:
                    _compile(find_go(Path(scratch), progress), Path(scratch), progress)
                    Path(scratch, "server").rename(folder / PROGRAM)
                return {"version": VERSION, "sha256": file_digest(folder / PROGRAM)}
            except HarnessError as error:
                failures.append(str(error).strip().splitlines()[-1])
        raise Unavailable(
            f"cannot build the Toxiproxy server ({'; '.join(failures)}); "
            f"set GOPROXY to a proxy that this machine can reach, or put {PROGRAM} on PATH"
        )

    return find_toxiproxy(cache) or cache.get(_RECIPE, make, needs=[PROGRAM]).folder / PROGRAM


def _installed_go(scratch: Path, progress: Progress) -> str:
    if go := shutil.which("go") or shutil.which(_USUAL_GO):
        return go
    raise Unavailable("Go is not installed")


def _debians_go(scratch: Path, progress: Progress) -> str:
    """Unpacked and not installed. Its programs are static, so they run on any Linux."""
    options = ["--variant=extract", "--include=golang-1.24-go"]
    bootstrap("trixie", LINUX_X86_64, scratch / "root", options, progress)
    return str(scratch / "root/usr/lib/go-1.24/bin/go")


def _compile(go: str, scratch: Path, progress: Progress) -> None:
    progress(f"Toxiproxy {VERSION}: building with Go")
    places = {"GOBIN": scratch, "GOPATH": scratch / "modules", "GOCACHE": scratch / "objects"}
    environment = {"CGO_ENABLED": "0", "GOROOT": "", **{k: str(v) for k, v in places.items()}}
    argv = [go, "install", "-modcacherw", _MODULE]
    programs.run_to_completion(argv, "go install", env=environment)
