"""Whose a container is, so that a dead run's can be removed and a live run's never is.

A running container ends with its run. What a killed run can leave is one that it had created
and not yet started, or one that the engine failed to remove.
"""

import contextlib
import os
import socket
import time
from pathlib import Path

from crosswind.model.errors import HarnessError
from crosswind.system.containers.engine import Engine, engine_errors

LABEL = "org.crosswind.owner"
#: No live run leaves a container standing still for this many seconds.
_STALE = 3600


def _process_table() -> str:
    """Names the table in which our process ids mean something. Runs may share an engine."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}:{Path('/proc/self/ns/pid').stat().st_ino}"
    except OSError:
        return socket.gethostname()


def owner_labels() -> dict[str, str]:
    return {LABEL: f"{os.getpid()}@{_process_table()}"}


def is_abandoned(owner: str, state: str, age: float) -> bool:
    pid, _, table = owner.partition("@")
    if table != _process_table() or not pid.isdecimal():
        return state not in ("running", "paused") and age > _STALE
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass  # Another user's live run.
    return False


def remove_container(engine: Engine, identity: str) -> None:
    """One that is gone, or that the engine is removing already, is no error."""
    import docker.errors  # noqa: PLC0415 - slow to load

    with engine_errors("removing a container"), contextlib.suppress(docker.errors.NotFound):
        try:
            engine.client.api.remove_container(identity, v=True, force=True)
        except docker.errors.APIError as error:
            if error.status_code != 409:
                raise
            engine.client.api.wait(identity, timeout=60, condition="removed")


def await_removal(engine: Engine, identity: str) -> None:
    """For one that has ended and removes itself. If it does not, it is removed."""
    try:
        with engine_errors("waiting for a container's removal"):
            engine.client.api.wait(identity, timeout=30, condition="removed")
    except HarnessError:
        remove_container(engine, identity)


def remove_abandoned_containers(engine: Engine) -> list[str]:
    """Returns their names."""
    with engine_errors("listing containers"):
        ours = engine.client.api.containers(all=True, filters={"label": LABEL})
    removed = []
    for each in ours:
        if is_abandoned(each["Labels"][LABEL], each["State"], time.time() - each["Created"]):
            remove_container(engine, each["Id"])
            removed.append(each["Names"][0].lstrip("/"))
    return removed
