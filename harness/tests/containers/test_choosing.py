"""Which runtime a run gets."""

import pytest

from crosswind.lab.runtimes import Runtimes
from crosswind.model.errors import Unavailable
from crosswind.runtimes.choosing import choose_runtime
from crosswind.runtimes.container.runtime import ContainerRuntime
from crosswind.runtimes.namespace.runtime import NamespaceRuntime
from crosswind.system.cache import Cache


@pytest.fixture(autouse=True)
def no_engine(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path.parent}/absent")


@pytest.fixture
def no_namespaces(monkeypatch):
    def refuse(runtime):
        raise Unavailable("namespaces are off; turn them on")

    monkeypatch.setattr(NamespaceRuntime, "check", refuse)


def test_namespaces_come_first_and_the_run_says_so():
    said = []
    Runtimes(None, Cache(), said.append).prepare()
    assert said[0] == "using the namespace runtime"


def test_without_namespaces_containers_are_chosen_with_the_reason(no_namespaces, monkeypatch):
    monkeypatch.setattr(ContainerRuntime, "check", lambda runtime: "Podman 5")
    choice = choose_runtime(Runtimes(None, Cache(), print).for_labs)
    assert (choice.runtime.name, choice.problem) == ("container", "")
    assert choice.reason.endswith("on Podman 5 (namespaces are off)")
    with pytest.raises(Unavailable, match=r"^namespaces are off; turn them on$"):
        Runtimes("namespace", Cache(), print).prepare()


def test_containers_that_were_asked_for_are_not_exchanged_for_namespaces():
    with pytest.raises(Unavailable, match=r"^reaching a container engine"):
        Runtimes("container", Cache(), print).prepare()


def test_with_neither_both_remedies_are_given(no_namespaces):
    with pytest.raises(Unavailable, match=r"turn them on.*start Docker"):
        Runtimes(None, Cache(), print).prepare()
