"""Whose a container is, so that a dead run's can be removed and a live run's never is.

A running container ends with its run. What a killed run can leave is one that it had created
and not yet started, or one that the engine failed to remove.
"""

import contextlib
import os
import time
from collections.abc import Iterator

from crosswind.system.containers.engine import Engine, engine_errors
from crosswind.system.guard import KERNEL, OWN

LABEL = "org.crosswind.owner"
#: No live run leaves a container standing still for this many seconds.
_STALE = 3600
#: Names the table in which our process ids mean something. Runs may share an engine.
_PROCESS_TABLE = f"{KERNEL}:{OWN['pid'].strip('pid:[]')}"


def owner_labels() -> dict[str, str]:
    return {LABEL: f"{os.getpid()}@{_PROCESS_TABLE}"}


def is_abandoned(owner: str, state: str, age: float) -> bool:
    pid, _, table = owner.partition("@")
    if table != _PROCESS_TABLE or not pid.isdecimal():
        return state not in ("running", "paused") and age > _STALE
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass  # Another user's live run.
    return False


@contextlib.contextmanager
def removing(engine: Engine, identity: str) -> Iterator[None]:
    """Around a removal. It is no error that the container is gone, or is removing itself."""
    import docker.errors  # noqa: PLC0415 - slow to load

    with engine_errors("removing a container"), contextlib.suppress(docker.errors.NotFound):
        try:
            yield
        except docker.errors.APIError as error:
            if error.status_code != 409:
                raise
            engine.client.api.wait(identity, timeout=60, condition="removed")


def remove_abandoned_containers(engine: Engine) -> list[str]:
    """Returns their names."""
    with engine_errors("listing containers"):
        ours = engine.client.api.containers(all=True, filters={"label": LABEL})
    removed = []
    for each in ours:
        if is_abandoned(each["Labels"][LABEL], each["State"], time.time() - each["Created"]):
            with removing(engine, each["Id"]):
                engine.client.api.remove_container(each["Id"], v=True, force=True)
            removed.append(each["Names"][0].lstrip("/"))
    return removed
