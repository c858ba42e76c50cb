"""What a user is told when there is no engine to be had."""

import socket
import threading
import time

import pytest

from crosswind.builds.sources.parsing import parse_builds
from crosswind.model.errors import Unavailable
from crosswind.runtimes.container.network import check_containers
from crosswind.system.containers import engine as image_engine


@pytest.fixture
def address(tmp_path_factory, monkeypatch):
    path = tmp_path_factory.mktemp("engine") / "socket"
    monkeypatch.setenv("DOCKER_HOST", f"unix://{path}")
    return path


@pytest.fixture
def listener(address):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(address))
        server.listen()
        yield server


def complaint():
    started = time.monotonic()
    with pytest.raises(Unavailable) as caught:
        check_containers()
    assert time.monotonic() - started < 20
    message = str(caught.value)
    assert "\n" not in message
    assert "DOCKER_HOST" in message
    return message


def test_a_missing_socket_is_named_with_the_remedy(address):
    assert f"{address} failed: No such file or directory; start Docker, or Podman" in complaint()


def test_a_stopped_engine_is_reported(listener):
    listener.close()
    assert "Connection refused" in complaint()


def test_an_engine_that_never_answers_is_given_up(listener, monkeypatch):
    monkeypatch.setattr(image_engine, "GREETING_DEADLINE", 0.5)
    assert "timed out" in complaint()


@pytest.mark.parametrize(
    "answer", [b"SSH-2.0-other\r\n", b"HTTP/1.0 200 OK\r\n\r\n<html>", b"HTTP/1.0 404 No\r\n\r\n"]
)
def test_a_server_that_is_no_engine_is_reported(listener, answer):
    def serve():
        with listener.accept()[0] as caller:
            caller.recv(4096)
            caller.sendall(answer)

    threading.Thread(target=serve, daemon=True).start()
    assert "reaching a container engine" in complaint()


@pytest.mark.parametrize("setting", ["nonsense://x", "ssh://localhost", "tcp://127.0.0.1:port"])
def test_an_address_that_cannot_work_is_reported(monkeypatch, setting):
    monkeypatch.setenv("DOCKER_HOST", setting)
    assert setting in complaint()


def test_an_image_build_says_that_it_needs_an_engine(address):
    with pytest.raises(Unavailable, match="start Docker"):
        parse_builds(["image:mine"])


def test_podman_is_found_without_any_setting(listener, address, monkeypatch):
    (address.parent / "podman").mkdir()
    address.rename(address.parent / "podman/podman.sock")
    monkeypatch.delenv("DOCKER_HOST")
    monkeypatch.setenv("DOCKER_CONFIG", str(address.parent))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(address.parent))
    monkeypatch.setattr(image_engine, "_SYSTEM_SOCKET", address)
    assert image_engine.engine_address() == f"unix://{address.parent}/podman/podman.sock"
