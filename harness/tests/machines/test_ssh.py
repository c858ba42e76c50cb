"""The SSH transport against a real sshd."""

import logging
import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from crosswind.model.errors import HarnessError
from crosswind.runtimes.ssh.transport import Interrupted, Silence, SshConnection, Unreachable
from crosswind.waiting.waits import eventually

from .sshd import InetdServer, make_key


@pytest.fixture
def server(tmp_path):
    with closing(InetdServer(tmp_path)) as server:
        yield server


@pytest.fixture
def ssh(server):
    with closing(connection(server)) as ssh:
        yield ssh


def connection(server, **changes):
    account = server.account.model_copy(update=changes)
    return SshConnection("box", "box.test", account, dial=server.dial)


def test_status_and_both_streams_come_back(ssh):
    assert ssh.execute("echo out; echo err >&2; exit 7") == (7, b"out\n", b"err\n")


def test_streams_larger_than_the_window_do_not_stall(ssh):
    data = os.urandom(5 << 20)
    assert ssh.execute("tee >(cat >&2); wait", data) == (0, data, data)


def test_a_command_may_ignore_its_input(ssh):
    assert ssh.execute("exit 3", bytes(8 << 20))[0] == 3


def test_threads_share_one_connection(ssh, server):
    with ThreadPoolExecutor(20) as pool:
        said = list(pool.map(lambda n: ssh.execute(f"echo {n}")[1], range(40)))
    assert list(map(int, said)) == list(range(40))
    assert len(server.wires) == 1


def test_files(ssh, tmp_path):
    folder = tmp_path / "a földer"
    folder.mkdir()
    (folder / "secret").write_bytes(b"0123456789")
    with ssh.sftp("copying") as files:
        files.put(str(folder / "secret"), f"{folder}/copy")
    assert (folder / "copy").read_bytes() == b"0123456789"
    with pytest.raises(FileNotFoundError), ssh.sftp("reading") as files:
        files.open(f"{folder}/absent")


def test_a_drop_in_mid_command_is_an_error_and_the_command_is_not_sent_again(ssh, server, tmp_path):
    tally = tmp_path / "tally"
    tally.touch()
    with ThreadPoolExecutor(1) as pool:
        line = f"echo ran >>{tally}; sleep 5 # s3cret"
        running = pool.submit(ssh.execute, line, what="condor_submit")
        eventually(tally.read_text, "ran\n")
        server.cut()
        with pytest.raises(Interrupted, match="dropped during condor_submit") as caught:
            running.result(timeout=4)
    assert "s3cret" not in str(caught.value)
    assert ssh.execute(f"cat {tally}") == (0, b"ran\n", b"")


def test_a_silent_machine_is_given_up_at_the_deadline(ssh):
    ssh.connect()
    started = time.monotonic()
    with pytest.raises(Silence, match=r"no answer to a command in 0\.3 s"):
        ssh.execute("sleep 5", limit=0.3)
    assert time.monotonic() - started < 4
    assert ssh.execute("true")[0] == 0


def test_a_closed_connection_stays_closed(ssh):
    ssh.close()
    with pytest.raises(HarnessError, match="box is gone"):
        ssh.execute("true")


def test_a_wrong_key_is_named_and_never_quoted(server, tmp_path, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    make_key(tmp_path / "stranger")
    with pytest.raises(HarnessError, match=r"refused \S+/stranger for .*authorized keys") as caught:
        connection(server, key=tmp_path / "stranger").connect()
    assert not isinstance(caught.value, Unreachable)
    assert (caplog.text, capfd.readouterr().err) == ("", "")


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_a_changed_host_key_stops_the_login(server, tmp_path, kind):
    expected = make_key(tmp_path / "former", kind)
    ssh = connection(server, host_key=" ".join(expected.split()[:2]))
    with pytest.raises(HarnessError, match=r"host key of box\.test port 22 has changed: it is SHA"):
        ssh.connect()
    assert "Accepted" not in (tmp_path / "sshd.log").read_text()


@pytest.mark.parametrize("hashed", [False, True])
def test_known_hosts_is_read_past_markers_and_damage(server, tmp_path, hashed):
    known = tmp_path / "known_hosts"
    known.write_text(f"other.test,box.test {server.account.host_key}\n")
    if hashed:
        subprocess.run(["ssh-keygen", "-Hf", known], check=True, capture_output=True)
    noise = "@cert-authority * ssh-rsa AAAA\nbox.test ssh-ed25519 !\n|1|x ssh-rsa A\n"
    known.write_text(noise + known.read_text())
    with closing(connection(server, host_key=None, known_hosts=known)) as ssh:
        assert ssh.execute("true")[0] == 0


@pytest.mark.parametrize("text", ["", "box.test {key}\n@revoked * {key}\n"])
def test_an_unknown_or_revoked_machine_is_not_contacted(server, tmp_path, text):
    (known := tmp_path / "known_hosts").write_text(text.format(key=server.account.host_key))
    with pytest.raises(HarnessError, match=r"no host key for box\.test .*set `host_key`"):
        connection(server, host_key=None, known_hosts=known).connect()
    assert server.wires == []


@pytest.mark.parametrize("file", ["locked", "user.pub"])
def test_an_unusable_key_has_a_remedy(server, tmp_path, file):
    make_key(tmp_path / "locked", passphrase="open sesame")
    with pytest.raises(HarnessError, match=r"not a private key, or has a passphrase; .*ssh-add"):
        connection(server, key=tmp_path / file).connect()


@pytest.mark.parametrize(("listening", "reason"), [(False, "refused"), (True, "no answer in 0.5")])
def test_an_unreachable_machine_is_given_up_at_the_deadline(server, listening, reason):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        account = server.account.model_copy(update={"port": port.getsockname()[1]})
        started = time.monotonic()
        with pytest.raises(Unreachable, match=reason):
            SshConnection("box", "127.0.0.1", account, connect_deadline=0.5).connect()
    assert time.monotonic() - started < 4
