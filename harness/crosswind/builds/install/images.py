"""Images made from the cache's roots. Each is named by its content, so it is imported once."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import filelock

from crosswind.builds.build import Build, Progress
from crosswind.builds.install.bootstrap import bootstrap
from crosswind.builds.toxiproxy import prepare_toxiproxy
from crosswind.model.errors import HarnessError
from crosswind.model.platforms import LINUX_X86_64
from crosswind.system import programs
from crosswind.system.cache import Cache, digest, file_digest
from crosswind.system.containers.engine import Engine, engine_errors

LABEL = "org.crosswind.image"
#: Where the router's image has the Toxiproxy server.
TOXIPROXY = "/toxiproxy-server"

_ROUTER_SUITE = "trixie"
_ROUTER_OPTIONS = ("--include=python3,iproute2,nftables,dnsmasq-base,tcpdump",)


class Images:
    def __init__(self, engine: Engine, cache: Cache, progress: Progress) -> None:
        self._engine = engine
        self._cache = cache
        self._progress = progress

    def of_build(self, build: Build) -> str:
        # A root's place in the cache is a digest of what it holds.
        content = digest(build.sha256, *build.root.parts[-2:])
        return self._imported(f"host-{build.platform}", content, build.root)

    def router(self) -> str:
        def make(folder: Path) -> dict[str, str]:
            bootstrap(_ROUTER_SUITE, LINUX_X86_64, folder / "root", _ROUTER_OPTIONS, self._progress)
            return {"packages": file_digest(folder / "root/var/lib/dpkg/status")}

        toxiproxy = prepare_toxiproxy(self._cache, self._progress)
        entry = self._cache.get(
            f"router-{_ROUTER_SUITE}-{digest(*_ROUTER_OPTIONS)[:8]}",
            make,
            needs=["root/usr/sbin/nft", "root/usr/bin/python3"],
            on_wait=lambda: self._progress("the router's image: another process builds it"),
        )
        content = digest(entry.folder.name, file_digest(toxiproxy))
        return self._imported("router", content, entry.folder / "root", [toxiproxy])

    def _imported(self, kind: str, content: str, root: Path, extras: Sequence[Path] = ()) -> str:
        if _built_without_root(root):
            content = digest(content, "owners lost")
        # With `localhost/`, no engine would take the name for one on a public registry.
        repository, tag = f"localhost/crosswind-{kind}", content[:24]
        name = f"{repository}:{tag}"
        if not self._engine.find_image(name):
            with filelock.FileLock(self._cache.subfolder("locks") / f"image-{tag}"):
                if not self._engine.find_image(name):
                    self._progress(f"{repository}: importing into {self._engine.description}")
                    self._import(repository, tag, root, extras)
        return name

    def _import(self, repository: str, tag: str, root: Path, extras: Sequence[Path]) -> None:
        owners = ["--owner=0", "--group=0"] if _built_without_root(root) else []
        argv = ["tar", "--create", "--numeric-owner", *owners]
        argv += ["--exclude=./dev/*", "-C", str(root), "."]
        for extra in extras:
            real = extra.resolve()
            rename = f"--transform=s,^{real.name}$,{extra.name},r"
            argv += [rename, "-C", str(real.parent), real.name]
        # A whole archive first: an engine would accept one that was cut short, and keep it.
        with tempfile.TemporaryFile(dir=self._cache.folder) as archive:
            if (done := programs.run(argv, stdout=archive)).status != 0:
                raise HarnessError(f"packing {root} failed: {done.complaint}")
            archive.seek(0)
            api = self._engine.client.api
            with engine_errors(f"importing {repository}"):
                said = api.import_image_from_data(archive, changes=[f"LABEL {LABEL}=1"])
                # A failure comes as a message in a reply that is itself a success.
                if not (image := re.search(r'"status": ?"(sha256:[0-9a-f]{64})"', said)):
                    raise HarnessError(f"importing {repository} failed: {said.strip()[-400:]}")
                # Podman ignores a tag that comes with the import.
                api.tag(image[1], repository, tag)


def _built_without_root(root: Path) -> bool:
    """Such a root belongs to its builder, who stood for root."""
    return root.stat().st_uid != 0
