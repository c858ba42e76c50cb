"""A host on an attached Linux machine: the build's root, in namespaces on that machine's kernel."""

import itertools
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from crosswind.builds.build import Build, Progress
from crosswind.model.errors import HarnessError, Unavailable
from crosswind.model.placement import Placement
from crosswind.model.site import Machine
from crosswind.runtimes.linux_controls import LinuxControls
from crosswind.runtimes.linux_host import personality
from crosswind.runtimes.namespace.host import BOOT
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.namespace.taps import plug_tap
from crosswind.runtimes.ssh.host import SAY_PID, SshHost, as_root
from crosswind.runtimes.ssh.link import plug_link
from crosswind.runtimes.ssh.session import PATIENCE, AgentSession, Leased
from crosswind.runtimes.ssh.transport import SshConnection
from crosswind.system.cache import Cache, digest
from crosswind.system.programs import one_line, run_to_completion
from crosswind.system.rootless import nsenter

T = TypeVar("T")

_UPLOAD_DEADLINE = 1800


class AttachedHost(SshHost):
    def __init__(self, placement: Placement, build: Build, label: str, machine: Machine) -> None:
        """Takes the machine's lease, or raises `Leased`. `label` is its name in the site file."""
        title = f"machine {label}"
        super().__init__(placement.name, SshConnection(title, machine.address, machine))
        self.controls = _Controls(self, label, machine)
        self.wrapper = personality(placement.platform)
        self._placement, self._machine, self._build = placement, machine, build
        order = {
            "name": self.name,
            "mark": self.mark,
            "boot": SAY_PID + BOOT,
            "folder": machine.home,
            "build": _build_name(build),
            "keep": machine.keep_build,
            "link": machine.link and machine.link.machine_interface,
        }
        with ExitStack() as undo:
            own = SshConnection(title, machine.address, machine)
            undo.callback(own.close)
            self._session: AgentSession | None = AgentSession(own, order)
            undo.pop_all()

    def join(self, network: NamespaceNetwork, cache: Cache, progress: Progress) -> None:
        assert self._session
        if folder := self._session.hear()["unpack_in"]:
            self._send_build(folder, cache, progress)
        self._session.go_on()
        self.pid = self._session.hear()["pid"]
        if self._machine.link:
            self.address = plug_link(network, self._machine.link)
        else:
            tap, self.address = plug_tap(network)
            self._session.carry(tap)
        self.check_platform(self.check("uname", "-m").strip(), self._placement.platform)
        self.settle()

    def _send_build(self, folder: str, cache: Cache, progress: Progress) -> None:
        def make(entry: Path) -> dict[str, str]:
            tar = [*nsenter(), "tar", "--numeric-owner", "-I", "gzip -1", "-cf"]
            argv = [*tar, str(entry / "root.tgz"), "-C", str(self._build.root), "."]
            run_to_completion(argv, "packing the build")
            return {"root": str(self._build.root)}

        packed = cache.get(f"packed-{_build_name(self._build)}", make, needs=["root.tgz"])
        progress(f"{self.ssh.name}: sending HTCondor {self._build.version}")
        unpack = as_root(self._machine.user, ["tar", "--numeric-owner", "-xpzf", "-", "-C", folder])
        with (packed.folder / "root.tgz").open("rb") as file:
            status, _, err = self.ssh.execute(unpack, file, _UPLOAD_DEADLINE, what="the upload")
        if status != 0:
            said = one_line(err)[:300]
            raise HarnessError(f"{self.ssh.name}: cannot unpack the build in {folder}: {said}")

    def close(self) -> None:
        self.ssh.close()
        session, self._session = self._session, None
        if session and not session.close():
            raise HarnessError(
                f"{self.ssh.name} did not confirm that it has cleared up; it does so by itself "
                f"within {PATIENCE:g} s of losing touch, so check {self._machine.home} there"
            )


def _build_name(build: Build) -> str:
    return digest(str(build.root), build.sha256)[:16]


class _Controls(LinuxControls):
    def __init__(self, host: AttachedHost, label: str, machine: Machine) -> None:
        super().__init__(host)
        self._label = label
        self._disposable = machine.disposable

    def set_disk(self, *, full: bool) -> None:
        if full and not self._disposable:
            raise Unavailable(
                f"filling the host's disk takes 512 MB of {self._label}'s memory; "
                f"allow that with `disposable = true` under [machines.{self._label}]"
            )
        super().set_disk(full=full)


def attach(
    network: NamespaceNetwork,
    placement: Placement,
    build: Build,
    machines: Mapping[str, Machine],
    cache: Cache,
    progress: Progress,
) -> AttachedHost:
    """On the first of the machines whose lease is free, or comes free in time."""
    host = first_free(machines, partial(AttachedHost, placement, build), progress)
    try:
        host.join(network, cache, progress)
    except BaseException:
        # What went wrong first is the news.
        with suppress(HarnessError):
            host.close()
        raise
    return host


def first_free(
    machines: Mapping[str, Machine], take: Callable[[str, Machine], T], progress: Progress
) -> T:
    """`take` is given each label and machine in turn, until it does not raise `Leased`."""
    give_up = time.monotonic() + max(machine.wait_seconds for machine in machines.values())
    for attempt in itertools.count():
        for label, machine in machines.items():
            try:
                return take(label, machine)
            except Leased as error:
                refusal = error
        if time.monotonic() >= give_up:
            break
        if not attempt:
            progress(f"waiting: {refusal}")
        time.sleep(2)
    raise refusal
