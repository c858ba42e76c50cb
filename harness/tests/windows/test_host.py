"""What the host interface's contract leaves out, on Wine. Linux looks at each effect."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from crosswind.model.errors import DeadlineExceeded, HarnessError, NotApplicable
from crosswind.runtimes.ssh.session import Leased
from crosswind.runtimes.ssh.transport import Interrupted
from crosswind.runtimes.windows.channel import Agent, build_agent
from crosswind.runtimes.windows.lease import Lease
from crosswind.system.cache import Cache
from crosswind.waiting.waits import eventually

from .subject import host_on, install_probe

pytestmark = pytest.mark.slow


@pytest.fixture
def host(wine):
    with host_on(wine) as borrowed:
        yield borrowed


def test_a_machine_is_left_as_it_was_found(wine):
    before = wine.state()
    with host_on(wine) as host:
        host.spawn([install_probe(host), "sleep", "300"], output=f"{host.home}/out", env={})
        assert wine.state()["programs"] != before["programs"]
    assert wine.state() == before


def test_the_owners_files_and_programs_are_left_alone(wine):
    wine.on_disk("C:/shared/scratch").mkdir(parents=True)
    with host_on(wine, folder="C:/owner") as owner:
        probe = install_probe(owner, "C:/shared/scratch")
        request = [f"{probe} sleep 311".replace("/", "\\"), ""]
        pid = int(owner.agent.ask("spawn", "NUL", *request)[0])
    with host_on(wine, folder="C:/shared") as host:
        assert pid not in [each.pid for each in host.processes()]
        with pytest.raises(ProcessLookupError):
            host.signal(pid, "KILL")
    assert wine.on_disk(probe).exists()
    assert [line for line in wine.running() if line.endswith("sleep 311")]


def test_a_second_run_is_told_who_has_the_machine_and_disturbs_nothing(wine, host):
    host.write(f"{host.home}/mine", b"kept")
    with pytest.raises(Leased, match=r"is leased to \S+@\S+ \(pid \d+\)"):
        host_on(wine)
    assert host.read(f"{host.home}/mine") == b"kept"


def test_a_lease_lasts_while_its_holder_lives_and_no_longer(wine):
    with closing(wine.connect()) as connection:
        agent = Agent(connection, build_agent(Cache()))
        lease = Lease(agent, connection, patience=3)
        time.sleep(5)
        assert lease.is_held()
        lease._ended.set()  # Its holder hangs, with the connection open.
        eventually(lease.is_held, False)
        Lease(agent, connection).release()
        agent.remove()


def test_a_deadline_ends_the_whole_family(wine, host):
    host.write(f"{host.home}/slow.bat", b'@"%~dp0probe.exe" sleep 312\r\n')
    install_probe(host, host.home)
    with pytest.raises(DeadlineExceeded):
        host.run([f"{host.home}/slow.bat"], deadline=5)
    eventually(lambda: not [line for line in wine.running() if "sleep 312" in line], True)


def test_a_batch_file_gets_its_words_and_speaks_in_the_code_page(host):
    script = f"{host.home}/say it.bat"
    host.write(script, "@echo off\r\necho Müller %1 %2\r\nexit /b 3\r\n".encode("cp437"))
    done = host.run([script, "a&b", "two words"])
    assert (done.status, done.stdout) == (3, 'Müller "a&b" "two words"\n')


def test_a_frozen_script_does_nothing_until_one_thaw(wine, host):
    install_probe(host, host.home)
    loop = '@echo off\r\n:again\r\necho tick\r\n"%~dp0probe.exe" sleep 0.1\r\ngoto again\r\n'
    host.write(f"{host.home}/count.bat", loop.encode())
    pid = host.spawn([f"{host.home}/count.bat"], output=f"{host.home}/ticks", env={})
    ticks = wine.on_disk(f"{host.home}/ticks").read_bytes
    eventually(ticks)
    host.signal(pid, "STOP")
    host.signal(pid, "STOP")
    frozen_at = ticks()
    time.sleep(3)
    assert ticks() == frozen_at
    host.signal(pid, "CONT")
    eventually(lambda: len(ticks()) > len(frozen_at), True)


def test_a_log_is_read_while_its_writer_has_it_open(host):
    host.write(f"{host.home}/log", b"first\r\n")
    host.spawn([install_probe(host), "sleep", "300"], output=f"{host.home}/log", env={})
    assert host.read(f"{host.home}/log") == b"first\r\n"


def test_a_key_is_closed_to_ordinary_users(wine, host):
    key = f"{host.home}/key"
    host.write(key, b"")
    assert wine.on_disk(key).stat().st_mode & 0o004
    host.write(key, b"secret", 0o600)
    assert not wine.on_disk(key).stat().st_mode & 0o007


def test_a_path_may_pass_260_characters(wine, host):
    deep = f"{host.home}/{'d' * 200}/{'e' * 100}"
    host.write_many([(f"{deep}/file", b"far down")])
    assert wine.on_disk(f"{deep}/file").read_bytes() == b"far down"
    host.remove(f"{host.home}/{'d' * 200}")
    assert not wine.on_disk(deep).exists()


def test_what_windows_does_not_have_does_not_apply(host):
    with pytest.raises(NotApplicable, match="no SIGTERM"):
        host.signal(4, "TERM")
    with pytest.raises(NotApplicable, match="runs as the SSH account"):
        host.run(["whoami"], user="alice")


def test_silence_is_never_taken_for_success(wine):
    with closing(wine.connect()) as connection:
        agent = Agent(connection, wine.on_disk("C:/windows/system32/icacls.exe"))
        with pytest.raises(HarnessError, match=r"no reply to write a key \(exit 0\)") as error:
            agent.ask("write", "", "C:\\key", "s3cret", about="a key")
        assert "s3cret" not in str(error.value)
        agent.remove()


def test_a_drop_in_mid_command_is_an_error_and_the_command_is_not_sent_again(wine, host):
    install_probe(host, host.home)
    script = '@echo ran>>"%~dp0runs"\r\n@"%~dp0probe.exe" sleep 313\r\n'
    host.write(f"{host.home}/once.bat", script.encode())
    with ThreadPoolExecutor() as pool:
        command = pool.submit(host.run, [f"{host.home}/once.bat"])
        eventually(lambda: [line for line in wine.running() if "sleep 313" in line])
        host.agent.connection.disconnect()
        with pytest.raises(Interrupted, match="was not sent again"):
            command.result()
    assert host.read(f"{host.home}/runs") == b"ran\r\n"
