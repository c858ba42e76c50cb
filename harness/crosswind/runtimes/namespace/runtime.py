"""The namespace runtime: hosts and a router made of Linux namespaces, with no engine."""

import sys

from crosswind.builds.toxiproxy import prepare_toxiproxy
from crosswind.model.errors import Unavailable
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.runtime import LabRuntime
from crosswind.system import programs, rootless

_PROGRAMS = ("unshare", "nsenter", "setarch", "pivot_root", "ip", "nft", "dnsmasq")


class NamespaceRuntime(LabRuntime):
    name = "namespace"

    def check(self) -> str:
        if sys.platform != "linux":
            raise Unavailable("the namespace runtime needs Linux; use a Linux machine or VM")
        for program in _PROGRAMS:
            programs.require(program)
        rootless.check_privilege()
        return ""

    def prepare(self) -> None:
        prepare_toxiproxy(self.resources.cache, self.resources.progress)

    def open_network(self) -> NamespaceNetwork:
        return NamespaceNetwork(prepare_toxiproxy(self.resources.cache, self.resources.progress))
