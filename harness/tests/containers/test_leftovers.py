"""What dead runs leave is removed, and what live runs own is not."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from crosswind.system.containers.owner import (
    LABEL,
    is_abandoned,
    owner_labels,
    remove_abandoned_containers,
)
from crosswind.waiting.waits import eventually

from ..runtimes.subjects import debian

# A run with a lab, caught between creating one more container and starting it.
_RUN = """
from crosswind.system.containers.engine import Engine
from crosswind.system.containers.owner import owner_labels
from crosswind.builds.install.images import Images
from crosswind.runtimes.container.network import ContainerNetwork
from tests.runtimes.subjects import *

network = ContainerNetwork(Cache(), lambda line: None)
with subject_on(network, placement("doomed", "container"), debian()) as subject:
    subject.host.spawn(["sleep", "900"], output="/dev/null", env={})
    image = Images(engine := Engine(), Cache(), print).of_build(debian())
    engine.client.containers.create(image, ["true"], name="unstarted", labels=owner_labels())
    print("ready", flush=True)
    input()
"""


def test_this_process_is_alive_and_one_that_ended_is_not():
    mine = owner_labels()[LABEL]
    assert not is_abandoned(mine, "created", 1e9)
    with subprocess.Popen(["true"]) as ended:
        pass
    assert is_abandoned(mine.replace(str(os.getpid()), str(ended.pid), 1), "running", 0)


@pytest.mark.parametrize(
    ("state", "age", "expected"),
    [("running", 1e9, False), ("paused", 1e9, False), ("created", 5, False), ("exited", 1e5, True)],
)
def test_another_machines_container_goes_only_when_long_at_a_standstill(state, age, expected):
    assert is_abandoned("4194303@elsewhere", state, age) == expected


@pytest.mark.slow
def test_a_killed_run_is_cleared_and_a_live_one_is_left_alone(engine, open_lab):
    def names():
        everything = engine.client.api.containers(all=True)
        return sorted(each["Names"][0][1:].rsplit("-", 1)[0] for each in everything)

    survivor = open_lab().add("survivor", build=debian())
    image = engine.client.containers.get(survivor.box.id).image.id
    stranger = engine.client.containers.create(image, ["true"], name="stranger")
    live = ["crosswind-router", "crosswind-survivor", "stranger"]
    with subprocess.Popen(
        [sys.executable, "-c", _RUN],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as run:
        assert run.stdout.readline() == b"ready\n"
        assert remove_abandoned_containers(engine) == []
        run.kill()
    eventually(names, [*live, "unstarted"])
    assert remove_abandoned_containers(engine) == ["unstarted"]
    assert names() == live
    eventually(lambda: len(engine.client.volumes.list()), 1)
    assert survivor.check("hostname") == "survivor\n"
    stranger.remove()
