"""Every runtime. A new one is a class in a file of its own, and an entry here."""

from crosswind.runtimes.container.runtime import ContainerRuntime
from crosswind.runtimes.namespace.runtime import NamespaceRuntime
from crosswind.runtimes.runtime import LabRuntime, Runtime
from crosswind.runtimes.ssh.runtime import SshRuntime
from crosswind.runtimes.vm.runtime import VmRuntime
from crosswind.runtimes.windows.runtime import WindowsSshRuntime, WindowsVmRuntime

#: Without `--runtime`, a run takes the first of these that works on its machine.
LAB_RUNTIMES: tuple[type[LabRuntime], ...] = (NamespaceRuntime, ContainerRuntime)
#: These add single hosts to a lab, where a topology or a test's `vm` marker asks for one.
GUEST_RUNTIMES: tuple[type[Runtime], ...] = (
    VmRuntime,
    SshRuntime,
    WindowsVmRuntime,
    WindowsSshRuntime,
)

LAB_NAMES = tuple(each.name for each in LAB_RUNTIMES)
GUEST_NAMES = tuple(dict.fromkeys(each.name for each in GUEST_RUNTIMES))
NAMES = (*LAB_NAMES, *GUEST_NAMES)
