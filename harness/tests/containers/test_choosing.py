"""Which runtime a run gets."""

import pytest

from crosswind.lab import choosing
from crosswind.lab.runtimes import Runtimes
from crosswind.model.errors import Unavailable
from crosswind.system.cache import Cache


@pytest.fixture(autouse=True)
def no_engine(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path.parent}/absent")


@pytest.fixture
def no_root(monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: 1000)


def test_namespaces_come_first_and_the_run_says_so():
    said = []
    Runtimes(None, Cache(), said.append).prepare()
    assert said[0] == "using the namespace runtime"


def test_without_root_containers_are_chosen_with_the_reason(no_root, monkeypatch):
    monkeypatch.setattr(choosing, "check_containers", lambda: "Podman 5")
    choice = choosing.choose_runtime(None)
    assert (choice.runtime, choice.problem) == ("container", "")
    assert choice.reason.endswith("on Podman 5 (the namespace runtime needs root)")
    assert "needs root" in choosing.choose_runtime("namespace").problem


def test_containers_that_were_asked_for_are_not_exchanged_for_namespaces():
    with pytest.raises(Unavailable, match=r"^reaching a container engine"):
        Runtimes("container", Cache(), print).prepare()


def test_with_neither_both_remedies_are_given(no_root):
    with pytest.raises(Unavailable, match=r"with sudo.*start Docker"):
        Runtimes(None, Cache(), print).prepare()
