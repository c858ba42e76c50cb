"""Installing, configuring, starting and stopping, on Wine, with the tests' own zip and MSI."""

import contextlib

import pytest

from crosswind.builds.sources.parsing import parse_source
from crosswind.condor.config import Program
from crosswind.condor.instance import Instance
from crosswind.condor.windows import WindowsDialect
from crosswind.model.errors import NotApplicable, Unhealthy, Violation
from crosswind.model.platforms import WINDOWS_X86_64
from crosswind.runtimes.windows.channel import build_probe
from crosswind.runtimes.windows.service import Service
from crosswind.system.cache import Cache

from ..runtimes.subjects import placement
from .packages import make_msi, make_zip, standin
from .subject import host_on
from .wine import FOLDER

pytestmark = pytest.mark.slow

RELEASE = f"{FOLDER}/crosswind-release"


def prepared(path):
    return parse_source(str(path)).prepare(WINDOWS_X86_64, Cache(path.parent / "cache"), print)


@pytest.fixture(scope="module")
def zipped(tmp_path_factory):
    path = tmp_path_factory.mktemp("zip") / "condor.zip"
    return prepared(make_zip(path, standin("service").read_bytes()))


@pytest.fixture(scope="module")
def msi(tmp_path_factory):
    return prepared(make_msi(tmp_path_factory.mktemp("msi") / "condor.msi", standin("service")))


@contextlib.contextmanager
def instance_on(wine, build, programs=(), **settings):
    with host_on(wine, **settings) as host:
        dialect = WindowsDialect(host, build, build_probe(Cache()))
        instance = Instance(placement("runner", "ssh", WINDOWS_X86_64), dialect, programs)
        instance.prepare({})
        yield instance


def misbehave(instance, how):
    file = instance.dialect.config_file
    instance.host.write(file, instance.host.read(file) + f"STANDIN = {how}\n".encode())


def daemons(wine):
    return [line for line in wine.running() if "condor_" in line]


def registry(instance, key):
    return instance.host.run(["reg", "query", rf"HKLM\SYSTEM\CurrentControlSet\Services\{key}"])


@pytest.mark.parametrize(
    ("build", "disposable", "service", "folder"),
    [
        ("zipped", False, "crosswind", "unpacked"),
        ("msi", False, "crosswind", "unpacked"),
        ("msi", True, "condor", "installed"),
    ],
)
def test_a_build_is_installed_run_and_removed(request, wine, build, disposable, service, folder):
    before = wine.state()
    with instance_on(wine, request.getfixturevalue(build), disposable=disposable) as instance:
        assert wine.on_disk(f"{RELEASE}/{folder}/bin/condor_master.exe").exists()
        assert instance.dialect.knobs()["REUSE_CONDOR_RUN_ACCOUNT"] is disposable
        assert "TZ=UTC0" in registry(instance, service).stdout
        assert daemons(wine) == []
        for _ in range(2):
            instance.start()
            assert instance.daemons() == ["master", "startd"]
            assert len(daemons(wine)) == 2
            instance.stop()
            assert daemons(wine) == []
        assert [line.text for line in instance.log("master")] == ["started", "stopped"] * 2
        instance.start()
    assert (wine.state(), daemons(wine)) == (before, [])
    with host_on(wine) as host:
        assert Service(host.agent, service).status() is None


def test_tools_and_the_configuration_get_paths_of_one_plain_word(wine, zipped, tmp_path):
    for name in ("hook.bat", "hook.sh", "posix_only.sh"):
        (tmp_path / name).write_text("rem a hook")
    with instance_on(wine, zipped, [tmp_path]) as instance:
        instance.configure(HOOK=Program("hook"))
        host, config = instance.host, instance.tool("condor_config_val").strip()
        knobs = host.read(config).decode() + host.read(f"{host.home}/config.d/90-test").decode()
        paths = dict(line.split(" = ") for line in knobs.splitlines())
        assert host.read(paths["HOOK"]) == b"rem a hook"
        assert "bin" in host.list_folder(paths["RELEASE_DIR"])
        assert all(
            p.isascii() and " " not in p for p in (config, paths["LOCAL_DIR"], paths["HOOK"])
        )
        with pytest.raises(NotApplicable, match=r"posix_only has no \.bat form"):
            instance.configure(HOOK=Program("posix_only"))


@pytest.mark.parametrize(("how", "state"), [("hang", "STOP_PENDING"), ("linger", "STOPPED")])
def test_a_stop_that_hangs_is_a_failure_and_is_cleared_up(wine, zipped, how, state):
    with instance_on(wine, zipped) as instance:
        misbehave(instance, how)
        instance.start()
        with pytest.raises(Violation, match=rf"it is {state}, and its process \d+ still runs"):
            instance.dialect.service.stop(within=3)
    assert daemons(wine) == []


def test_a_daemon_that_outlives_its_service_is_a_failure(wine, zipped):
    with instance_on(wine, zipped) as instance:
        misbehave(instance, "orphan")
        instance.start()
        with pytest.raises(Violation, match=r"after a stop.*\['startd'\]"):
            instance.stop(within=5)
    assert daemons(wine) == []


def test_a_service_that_dies_at_once_is_the_builds_fault(wine, zipped):
    with instance_on(wine, zipped) as instance:
        misbehave(instance, "die")
        with pytest.raises(Unhealthy, match="the service crosswind on runner"):
            instance.start()


def test_an_msi_that_succeeds_without_its_service_is_the_builds_fault(wine, tmp_path):
    build = prepared(make_msi(tmp_path / "condor.msi", standin("service"), service=False))
    before = wine.state()
    with pytest.raises(Unhealthy, match="claims to have installed"):  # noqa: SIM117
        with instance_on(wine, build, disposable=True):
            pass
    assert wine.state() == before


def test_a_kept_build_is_not_sent_again(wine, zipped):
    master = wine.on_disk(f"{RELEASE}/unpacked/bin/condor_master.exe")
    with instance_on(wine, zipped, keep_build=True):
        sent = master.stat().st_mtime_ns
    with instance_on(wine, zipped, keep_build=True):
        assert master.stat().st_mtime_ns == sent
    host_on(wine).thing.close()
    assert not master.exists()
    wine.on_disk(FOLDER).rmdir()


def test_an_installed_htcondor_is_left_running_even_on_a_disposable_machine(wine, msi):
    theirs = "C:/condor/bin/condor_master.exe"
    with host_on(wine) as owner:
        owner.write_many([(theirs, standin("service").read_bytes())])
        Service(owner.agent, "condor").create(theirs)
        pid = Service(owner.agent, "condor").start()
    with instance_on(wine, msi, disposable=True) as instance:
        assert instance.daemons() == []
        knobs = instance.host.read(instance.dialect.config_file).decode().splitlines()
        assert {"SHARED_PORT_PORT = 19618", "REUSE_CONDOR_RUN_ACCOUNT = False"} <= set(knobs)
        instance.start()
    with host_on(wine) as owner:
        status = Service(owner.agent, "condor").status()
        assert (status.state, status.pid, len(daemons(wine))) == ("RUNNING", pid, 1)
        Service(owner.agent, "condor").stop()
        Service(owner.agent, "condor").delete()
