"""The last resort for making a Debian root: mmdebstrap inside a container.

This serves a machine that has an engine but no mmdebstrap, or no user namespaces for its users.
It is the only case in which Crosswind pulls an image, or gives a container the engine's network.
"""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from crosswind.builds.build import Progress
from crosswind.model.errors import HarnessError, Unavailable
from crosswind.system.containers.engine import Engine, engine_errors
from crosswind.system.containers.running import finished_container, unpack

IMAGE = "docker.io/library/debian:trixie-slim"

_DEADLINE = 1800
_SCRIPT = """
if ! command -v mmdebstrap; then
    apt-get update
    apt-get install --yes --no-install-recommends mmdebstrap
fi
mkdir /out
mmdebstrap --skip=chroot/mount "$@" /out/$0
"""


def bootstrap_in_container(
    arguments: Sequence[str], root: Path, lack: str, progress: Progress
) -> None:
    """`arguments` are mmdebstrap's, up to the target. `lack` says why it cannot run here."""
    try:
        engine = Engine()
    except Unavailable:
        raise Unavailable(f"{lack}, or start Docker or Podman to build in") from None
    with closing(engine):
        if not engine.find_image(IMAGE):
            progress(f"pulling {IMAGE} to build in, because {lack}")
            try:
                with engine_errors(f"pulling {IMAGE}"):
                    engine.client.images.pull(IMAGE)
            except HarnessError as error:
                raise Unavailable(f"{lack}; building in a container instead, {error}") from None
        argv = ["sh", "-ec", _SCRIPT, root.name, *arguments]
        options = {"use_config_proxy": True}
        with finished_container(engine, "builder", IMAGE, argv, _DEADLINE, **options) as done:
            if done.status != 0:
                raise HarnessError(f"mmdebstrap failed in its container: {done.last_words()}")
            devices = ["--exclude=out/*/dev/*"] if os.geteuid() != 0 else []
            # The whole folder, because hooks leave files beside the root.
            with engine_errors("fetching the new root"):
                archive, _ = engine.client.api.get_archive(done.id, "/out")
                unpack(archive, root.parent, "--strip-components=1", *devices)
