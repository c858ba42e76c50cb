"""The contract of the host interface, which every runtime has to meet.

A runtime joins with a line in `RUNTIMES` and a module-scoped fixture of that name, which yields
a `Subject`.
"""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath

import pytest

from crosswind.builds.toxiproxy import prepare_toxiproxy
from crosswind.model.errors import DeadlineExceeded
from crosswind.runtimes.container.network import ContainerNetwork
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.posix import PosixHost
from crosswind.system.cache import Cache
from crosswind.waiting.waits import eventually

from ..containers.engine import private_engine
from ..machines.subjects import attached, vm
from ..windows.subject import subject_on_wine
from .subjects import debian, placement, subject_on

RUNTIMES = [
    pytest.param("namespace_subject", id="namespace"),
    pytest.param("container_subject", id="container", marks=pytest.mark.slow),
    pytest.param("vm_subject", id="vm", marks=pytest.mark.slow),
    pytest.param("attached_subject", id="attached", marks=pytest.mark.slow),
    pytest.param("wine_subject", id="wine", marks=pytest.mark.slow),
]

_numbers = itertools.count()


@pytest.fixture(scope="module")
def namespace_subject():
    network = NamespaceNetwork(prepare_toxiproxy(Cache(), print))
    with subject_on(network, placement("subject"), debian()) as subject:
        yield subject


@pytest.fixture(scope="module")
def container_subject():
    where = placement("subject", "container")
    with private_engine(), subject_on(ContainerNetwork(Cache(), print), where, debian()) as subject:
        yield subject


@pytest.fixture(scope="module")
def vm_subject():
    with vm() as subject:
        yield subject


@pytest.fixture(scope="module")
def attached_subject(tmp_path_factory):
    with attached(tmp_path_factory.mktemp("premises")) as subject:
        yield subject


@pytest.fixture(scope="module")
def wine_subject(tmp_path_factory):
    with subject_on_wine(tmp_path_factory.mktemp("wine")) as subject:
        yield subject


@pytest.fixture(scope="module", params=RUNTIMES)
def subject(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def host(subject):
    return subject.host


@pytest.fixture
def programs(subject):
    return subject.programs


@pytest.fixture
def folder(host):
    path = f"{host.home}/a folder {next(_numbers)}"
    host.make_folders(path)
    yield path
    host.remove(path)


@pytest.fixture
def spawn(host, folder):
    pids = []

    def start(*argv):
        pids.append(host.spawn(argv, output=f"{folder}/output", env={}))
        return pids[-1]

    yield start
    for pid in pids:
        if find(host, pid):
            host.signal(pid, "KILL")


def find(host, pid):
    return next((each for each in host.processes() if each.pid == pid), None)


def test_a_command_gives_its_status_and_each_stream(host, programs):
    done = host.run([*programs.complain, "7"])
    assert (done.status, done.stdout.split(), done.stderr.split()) == (7, ["out"], ["err"])


def test_arguments_arrive_as_they_were_given(host, programs):
    words = ["two  words", "", "it's", 'a "quote"', "$HOME %PATH% `id`", "a\\", "*;&|<>^!", "żółć"]
    assert host.check(*programs.echo, *words).splitlines() == words


def test_a_missing_program_is_a_failed_command(host):
    done = host.run(["no-such-program"])
    assert done.status != 0
    assert "no-such-program" in done.stderr


def test_environment_and_folder_last_for_one_command(host, programs, folder):
    getenv = [*programs.getenv, "PROBE"]
    assert host.run(getenv, env={"PROBE": "a b=c"}).stdout.splitlines() == ["a b=c"]
    assert host.run(getenv).stdout.strip() == ""
    assert host.run(programs.pwd, cwd=folder).stdout.strip().replace("\\", "/") == folder
    assert host.run(programs.pwd).stdout.strip().replace("\\", "/") != folder


def test_a_command_dies_at_its_deadline_and_the_host_goes_on(host, programs):
    started = time.monotonic()
    with pytest.raises(DeadlineExceeded):
        host.run([*programs.sleep, "317"], deadline=1)
    assert 1 <= time.monotonic() - started < 30
    eventually(lambda: not any(each.command.endswith(" 317") for each in host.processes()), True)
    assert host.check(*programs.echo, "still here").splitlines() == ["still here"]


def test_commands_run_side_by_side_and_each_gets_its_own_answer(host, programs):
    def sleepers():
        name = PurePosixPath(programs.sleep[0]).stem
        return [p for p in host.processes() if p.name == name and p.command.endswith(" 53")]

    words = [f"answer{number}" for number in range(4)]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(host.run, [*programs.sleep, "53"])
        (sleeper,) = eventually(sleepers)
        assert [*pool.map(lambda word: host.check(*programs.echo, word).strip(), words)] == words
        host.signal(sleeper.pid, "KILL")
        assert waiting.result().status != 0


@pytest.mark.parametrize("size", [0, 300_000])
def test_a_file_keeps_every_byte(host, folder, size):
    data = random.Random(size).randbytes(size)
    host.write(f"{folder}/żółć's file", b"what was there before")
    host.write(f"{folder}/żółć's file", data)
    assert host.read(f"{folder}/żółć's file") == data


def test_a_file_is_read_from_an_offset(host, folder):
    host.write(f"{folder}/log", b"one\r\ntwo\n")
    assert [host.read(f"{folder}/log", at) for at in (5, 9, 99)] == [b"two\n", b"", b""]


def test_folders_are_made_listed_and_removed(host, folder):
    host.make_folders(f"{folder}/b/deep", f"{folder}/.hidden")
    host.write(f"{folder}/a", b"")
    assert host.list_folder(folder) == [".hidden", "a", "b"]
    assert host.exists(f"{folder}/b/deep")
    for name in ("a", "b", "never there"):
        host.remove(f"{folder}/{name}")
    assert host.list_folder(folder) == [".hidden"]


def test_what_is_not_there_is_not_found(host, folder):
    with pytest.raises(FileNotFoundError):
        host.read(f"{folder}/absent")
    with pytest.raises(FileNotFoundError):
        host.list_folder(f"{folder}/absent")
    assert not host.exists(f"{folder}/absent/deeper")


def test_a_spawned_program_appends_both_streams(host, programs, folder, spawn):
    host.write(f"{folder}/output", b"before\n")
    spawn(*programs.complain, "0")
    eventually(lambda: b" ".join(host.read(f"{folder}/output").split()), b"before out err")


def test_a_spawned_program_is_listed_until_it_is_killed(host, programs, spawn):
    pid = spawn(*programs.sleep, "318")
    eventually(lambda: find(host, pid).name, PurePosixPath(programs.sleep[0]).stem)
    # In the middle of its exec it has its name, but not yet its arguments.
    eventually(lambda: find(host, pid).command[-4:], " 318")
    host.signal(pid, "KILL")
    eventually(lambda: find(host, pid) is None, True)

    def is_gone():
        try:
            host.signal(pid, "KILL")
        except ProcessLookupError:
            return True
        return False

    eventually(is_gone, True)


def test_processor_time_tells_a_busy_program_from_an_idle_one(host, programs, spawn):
    idle, busy = spawn(*programs.sleep, "319"), spawn(*programs.spin)
    eventually(lambda: find(host, busy).cpu_seconds > find(host, idle).cpu_seconds + 0.2, True)


def test_a_port_is_listed_and_answers_only_while_something_listens(subject, host, programs, spawn):
    def listed():
        return ("tcp", 19618) in [(each.protocol, each.port) for each in host.sockets()]

    assert not listed()
    assert host.dial(subject.address, 19618, seconds=20) == "refused"
    spawn(*programs.listen, "19618")
    eventually(listed, True)
    assert host.dial(subject.address, 19618, seconds=20) == "connected"


def test_a_host_that_is_slow_to_dial_does_not_take_the_port_for_silent(subject, host, monkeypatch):
    if not isinstance(host, PosixHost):
        pytest.skip("the agent on Windows dials without starting a program")
    prefix, dawdle = host._prefix, ["sh", "-c", 'sleep 1.5; exec "$@"', "sh"]
    monkeypatch.setattr(host, "_prefix", lambda *settings: [*prefix(*settings), *dawdle])
    assert host.dial(subject.address, 19619, seconds=1) == "refused"


def test_names_resolve_both_ways(subject, host):
    assert host.resolve(subject.name) == subject.address
    assert host.resolve(subject.address) == subject.name
    assert host.resolve("absent.lab.test") is None


def test_no_module_of_the_distribution_answers_before_the_labs_dns(host):
    if not isinstance(host, PosixHost):
        pytest.skip("Windows has no nsswitch.conf")
    assert b"hosts: files dns" in host.read("/etc/nsswitch.conf").splitlines()


def test_accounts_modes_and_stopping_work_where_the_platform_has_them(host, folder, spawn):
    if not isinstance(host, PosixHost):
        pytest.skip("Windows has neither file modes nor SIGSTOP")
    host.write(f"{folder}/secret", b"", mode=0o600)
    assert host.check("stat", "-c", "%a", f"{folder}/secret") == "600\n"
    for account in filter(None, (host.user, host.service_user)):
        assert host.run(["id", "-un"], user=account).stdout == f"{account}\n"
        host.make_folders(f"{folder}/{account}", mode=0o750, owner=account)
        assert host.check("stat", "-c", "%a %U", f"{folder}/{account}") == f"750 {account}\n"
    pid = spawn("sleep", "320")
    host.signal(pid, "STOP")
    eventually(lambda: find(host, pid).stopped, True)
    host.signal(pid, "CONT")
    eventually(lambda: find(host, pid).stopped, False)
