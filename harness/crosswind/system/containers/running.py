"""Starts containers, all of them through testcontainers and none of them privileged."""

import secrets
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crosswind.model.errors import HarnessError
from crosswind.system import programs
from crosswind.system.containers.engine import Engine, engine_errors
from crosswind.system.containers.owner import owner_labels, removing


@dataclass(frozen=True)
class Finished:
    id: str
    status: int
    output: str

    def last_words(self) -> str:
        return " ".join(self.output.split())[-400:] or f"status {self.status}"


@contextmanager
def running_container(engine: Engine, name: str, image: str, **options: Any) -> Iterator[str]:
    """Gives its id, and removes it afterwards. `options` are those of `containers.create`."""
    from testcontainers.core.config import testcontainers_config  # noqa: PLC0415 - slow to load
    from testcontainers.core.container import DockerContainer  # noqa: PLC0415

    testcontainers_config.ryuk_disabled = True
    unique = f"crosswind-{name}-{secrets.token_hex(4)}"
    container = DockerContainer(image, engine.client_options, name=unique)
    # The prefix for a private registry does not apply to an image that is already here.
    container.image = image
    container.tmpfs = options.pop("tmpfs", {})
    container.with_kwargs(
        # Or testcontainers would join the network of a container that Crosswind runs in.
        network=None,
        user="0:0",
        working_dir="/",
        labels=owner_labels(),
        healthcheck={"test": ["NONE"]},
        security_opt=["no-new-privileges"],
        **{"use_config_proxy": False, **options},
    )
    try:
        with engine_errors(f"starting the container of {name}"):
            container.start()
        yield container.get_container_id()
    finally:
        with closing(container.get_docker_client().client), removing(engine, unique):
            container.stop()


@contextmanager
def finished_container(
    engine: Engine, name: str, image: str, argv: Sequence[str], deadline: float, **options: Any
) -> Iterator[Finished]:
    """Runs one program to its end. The container's files last until the block is left."""
    log = {"type": "json-file"}  # The engine's default may be one that cannot be read back.
    options |= {"entrypoint": [*argv], "log_config": log}
    with running_container(engine, name, image, **options) as identity:
        with engine_errors(f"waiting for the container of {name}"):
            status = engine.client.api.wait(identity, timeout=deadline)["StatusCode"]
            output = engine.client.api.logs(identity).decode(errors="replace")
        yield Finished(identity, status, output)


def unpack(archive: Iterable[bytes], folder: Path, *options: str) -> None:
    """Unpacks a tar archive as it comes from the engine. `options` are tar's."""
    with tempfile.TemporaryFile(dir=folder.parent) as file:
        file.writelines(archive)
        file.seek(0)
        argv = ["tar", "-xpf", "-", "--numeric-owner", "-C", str(folder), *options]
        if (done := programs.run(argv, stdin=file)).status != 0:
            raise HarnessError(f"unpacking into {folder} failed: {done.complaint[-400:]}")
