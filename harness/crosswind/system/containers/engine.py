"""The container engine: anything that serves the Docker API, as Podman does too."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crosswind.model.errors import HarnessError, Unavailable

#: For the first answer, which tells whether there is an engine at all.
GREETING_DEADLINE = 10
#: For every other call. An import stays silent for as long as it takes to unpack a root.
DEADLINE = 300

_SYSTEM_SOCKET = Path("/var/run/docker.sock")
_REMEDY = (
    "start Docker, or Podman's API with `systemctl --user start podman.socket`, "
    "or set DOCKER_HOST to an engine's socket"
)


@contextmanager
def engine_errors(doing: str) -> Iterator[None]:
    """The SDK raises its own errors, and lets those of `requests` and `urllib3` through."""
    import docker.errors  # noqa: PLC0415 - slow to load
    import urllib3.exceptions  # noqa: PLC0415

    try:
        yield
    except (docker.errors.DockerException, urllib3.exceptions.HTTPError, OSError) as error:
        said = getattr(error, "explanation", None) or _first_cause(error)
        raise HarnessError(f"{doing} failed: {said}") from error


def _first_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return getattr(error, "strerror", None) or " ".join(str(error).split())


def engine_address() -> str:
    """The one that testcontainers is set to; else the first usual socket that is there."""
    from testcontainers.core.docker_client import get_docker_host  # noqa: PLC0415 - slow to load

    if configured := get_docker_host():
        return str(configured)
    own = Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}")
    usual = [_SYSTEM_SOCKET, own / "docker.sock", own / "podman/podman.sock"]
    usable = (path for path in usual if os.access(path, os.W_OK))
    return f"unix://{next(usable, _SYSTEM_SOCKET)}"


class Engine:
    def __init__(self) -> None:
        """Raises `Unavailable`, with the remedy, unless an engine answers in time."""
        import docker  # noqa: PLC0415 - slow to load

        self.address = engine_address()
        if self.address.startswith("ssh://"):
            raise Unavailable(
                f"the container engine {self.address} is behind SSH; forward its socket with "
                "`ssh -L` and set DOCKER_HOST to that"
            )
        environment = {**os.environ, "DOCKER_HOST": self.address}
        try:
            with engine_errors(f"reaching a container engine at {self.address}"):
                self.client: Any = docker.from_env(
                    environment=environment, timeout=GREETING_DEADLINE
                )
                version = self.client.version()
        except (HarnessError, ValueError) as error:
            # The SDK lets a malformed port through as a ValueError.
            problem = str(error) if self.address in str(error) else f"{self.address}: {error}"
            denied = "Permission denied" in problem
            remedy = f"join the group that owns the socket, or {_REMEDY}" if denied else _REMEDY
            raise Unavailable(f"{problem}; {remedy}") from None
        self.client.api.timeout = DEADLINE
        podman = any("Podman" in part["Name"] for part in version.get("Components", ()))
        self.description = f"{'Podman' if podman else 'Docker'} {version['Version']}"
        self.kind = f"{version['Os']}/{version['Arch']}"
        #: Opens another client on the same engine, without asking for its version again.
        self.client_options = {
            "environment": environment,
            "timeout": DEADLINE,
            "version": self.client.api.api_version,
        }

    def find_image(self, name: str) -> Any | None:
        import docker.errors  # noqa: PLC0415 - slow to load

        with engine_errors(f"looking for the image {name}"):
            try:
                return self.client.images.get(name)
            except docker.errors.NotFound:
                return None

    def close(self) -> None:
        self.client.close()
