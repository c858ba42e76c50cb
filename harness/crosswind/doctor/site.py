"""`crosswind doctor --site FILE` on Windows: borrows each machine as a lab would, and tries it."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial

from crosswind.condor.config import LOG_FORMAT
from crosswind.condor.instance import Instance
from crosswind.condor.windows import WindowsDialect
from crosswind.doctor.windows import PORT, Trials, expect
from crosswind.fabric.fabric import Fabric
from crosswind.lab.settings import Settings
from crosswind.model.errors import HarnessError, Unavailable
from crosswind.model.placement import DOMAIN, Placement
from crosswind.model.platforms import WINDOWS_X86_64
from crosswind.model.site import Image, Machine
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.ssh.session import Leased
from crosswind.runtimes.windows.channel import build_probe
from crosswind.runtimes.windows.host import WindowsHost
from crosswind.runtimes.windows.machine import borrow, connector, join_fabric
from crosswind.runtimes.windows.vm import add_windows_vm

_NAME = "doctor"


class Visit(ExitStack):
    """Leaves the machine as it was found when it is closed."""

    def __init__(self, label: str, guest: Machine | Image, settings: Settings) -> None:
        super().__init__()
        self._label, self._guest, self._settings = label, guest, settings
        self._cache = settings.supply.cache
        self._logged_in = self._joined = False

    def checks(self) -> Iterator[tuple[str, Callable[[], str | None]]]:
        """Each must be made before the next is asked for: what follows depends on it."""
        yield "login", self._log_in
        if not self._logged_in:
            return
        yield from self._trials.all().items()
        if isinstance(self._guest, Machine):
            yield "lease", partial(self._lease, self._guest)
            yield "joining a lab", partial(self._join, self._guest)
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
        self.callback(network.close)
        self._network, self._fabric = network, Fabric(network)
        return network

    def _borrow(self, machine: Machine) -> WindowsHost:
        return borrow(_NAME, machine, connector(self._label, machine), self._cache)

    def _log_in(self) -> str:
        if isinstance(self._guest, Image):
            self._host = add_windows_vm(self._open_network(), _NAME, self._guest, self._cache)
            self._joined = True
        else:
            self._host = self._borrow(self._guest)
        self.callback(self._host.close)
        self._trials = Trials(self._host, self._cache)
        self._logged_in = True
        system = self._host.system
        if system.wine:
            return "Wine, which can test the driver but gives no Windows result"
        return f"Windows {system.major}.{system.minor} build {system.build}"

    def _lease(self, machine: Machine) -> None:
        with suppress(Leased):
            self._borrow(machine).close()
            raise HarnessError("a second run was let in")

    def _join(self, machine: Machine) -> str:
        join_fabric(self._host, machine, self._open_network())
        self._joined = True
        return self._host.address

    def _names(self) -> None:
        name, address = f"peer.{DOMAIN}", self._fabric.spare_address()
        self._fabric.dns.publish({name: address, f"{_NAME}.{DOMAIN}": self._host.address})
        expect(f"the address of {name}", self._host.resolve(name), address)
        expect(f"the name of {address}", self._host.resolve(address), name)

    def _inbound(self) -> None:
        with self._trials.listening(), suppress(OSError):
            return self._network.router.dial(self._host.address, PORT, 10).close()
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
