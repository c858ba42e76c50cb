"""`crosswind doctor --site FILE` on Windows: borrows each machine as a lab would, and tries it."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress

from crosswind.condor.config import LOG_FORMAT
from crosswind.condor.instance import Instance
from crosswind.condor.windows import WindowsDialect
from crosswind.doctor.windows import PORT, Trials, expect
from crosswind.fabric.fabric import Fabric
from crosswind.lab.settings import Settings
from crosswind.model.errors import HarnessError, Unavailable, Violation
from crosswind.model.placement import DOMAIN, Placement
from crosswind.model.platforms import WINDOWS_X86_64
from crosswind.model.site import Image, Machine
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.ssh.session import Leased
from crosswind.runtimes.windows.channel import build_probe
from crosswind.runtimes.windows.host import WindowsHost
from crosswind.runtimes.windows.machine import borrow, connector, join_fabric
from crosswind.runtimes.windows.vm import add_windows_vm

Probe = Callable[[], str | None]

_NAME = "doctor"


def windows_checks(
    label: str, guest: Machine | Image, settings: Settings
) -> Iterator[tuple[str, Probe]]:
    """Each probe must be called before the next is asked for: what follows depends on it."""
    with ExitStack() as undo:
        for subject, probe in _Visit(label, guest, settings, undo).checks():
            yield f"{label}, {subject}", _as_finding(probe)


def _as_finding(probe: Probe) -> Probe:
    def find() -> str | None:
        try:
            return probe()
        except (Violation, OSError) as error:
            raise HarnessError(str(error)) from None

    return find


class _Visit:
    def __init__(
        self, label: str, guest: Machine | Image, settings: Settings, undo: ExitStack
    ) -> None:
        self._label = label
        self._guest = guest
        self._settings = settings
        self._cache = settings.supply.cache
        self._undo = undo
        self._logged_in = self._joined = False

    def checks(self) -> Iterator[tuple[str, Probe]]:
        yield "login", self._log_in
        if not self._logged_in:
            return
        yield from self._trials.all().items()
        if isinstance(self._guest, Machine):
            yield "lease", self._lease
            yield "joining a lab", self._join
        if self._joined:
            yield "the lab's names", self._names
            yield "connections from the lab", self._inbound
            yield "link down and up", self._link
            if self._settings.supply.has("candidate", WINDOWS_X86_64):
                yield "HTCondor", self._htcondor
        yield "clearing up", self._host.close

    def _open_network(self) -> NamespaceNetwork:
        if self._settings.runtimes.usual != "namespace":
            raise Unavailable("Windows joins only a lab of namespaces; run this command with sudo")
        network = self._settings.runtimes.open_network()
        assert isinstance(network, NamespaceNetwork)
        self._undo.callback(network.close)
        self._network, self._fabric = network, Fabric(network)
        return network

    def _borrow(self) -> WindowsHost:
        assert isinstance(self._guest, Machine)
        return borrow(_NAME, self._guest, connector(self._label, self._guest), self._cache)

    def _log_in(self) -> str:
        probe = build_probe(self._cache)
        if isinstance(self._guest, Image):
            self._host = add_windows_vm(self._open_network(), _NAME, self._guest, self._cache)
            self._joined = True
        else:
            self._host = self._borrow()
        self._undo.callback(self._host.close)
        self._trials = Trials(self._host, probe)
        self._logged_in = True
        system = self._host.system
        if system.wine:
            return "Wine, which can test the driver but gives no Windows result"
        return f"Windows {system.major}.{system.minor} build {system.build}"

    def _lease(self) -> None:
        with suppress(Leased):
            self._borrow().close()
            raise HarnessError("a second run was let in")

    def _join(self) -> str:
        assert isinstance(self._guest, Machine)
        join_fabric(self._host, self._guest, self._open_network())
        self._joined = True
        return self._host.address

    def _names(self) -> None:
        name, address = f"peer.{DOMAIN}", self._fabric.spare_address()
        self._fabric.dns.publish({name: address, f"{_NAME}.{DOMAIN}": self._host.address})
        expect(f"the address of {name}", self._host.resolve(name), address)
        expect(f"the name of {address}", self._host.resolve(address), name)

    def _inbound(self) -> None:
        dial = ["timeout", "10", "bash", "-c", f"exec 3<>/dev/tcp/{self._host.address}/{PORT}"]
        with self._trials.running("listen", str(PORT)):
            self._trials.await_listener()
            argv = [*self._network.router.enter("net"), *dial]
            if subprocess.run(argv, capture_output=True, check=False).returncode != 0:
                raise HarnessError("none gets in; check for a firewall that ignores local rules")

    def _link(self) -> None:
        controls = self._host.controls
        controls.set_link(up=False)
        expect("up after it was taken down", controls.link_is_up(), False)
        controls.set_link(up=True)
        self._inbound()

    def _htcondor(self) -> str:
        build = self._settings.supply.get("candidate", WINDOWS_X86_64)
        place = Placement(_NAME, _NAME, _NAME, (), WINDOWS_X86_64, "ssh", "candidate", {}, True)
        dialect = WindowsDialect(self._host, build, build_probe(self._cache))
        instance = Instance(place, dialect, [])
        instance.prepare({"DAEMON_LIST": "MASTER", "COLLECTOR_HOST": "", **LOG_FORMAT})
        instance.start()
        instance.wait_for_log("master", ".")
        instance.stop()
        if abs(instance.log("master")[-1].time - time.time()) > 600:
            raise HarnessError("its log is not in UTC; set the machine's time zone to UTC")
        return f"{build.version} installs, starts, logs and stops as {dialect.service}"
