"""The kernel's limits on how many namespace hosts this machine can hold."""

import resource
from pathlib import Path

from crosswind.model.errors import Unavailable
from crosswind.system.programs import sysctl

#: What one execute host with a job uses of each.
_SYSCTLS = {
    "user.max_net_namespaces": 1,
    "user.max_pid_namespaces": 1,
    "user.max_mnt_namespaces": 1,
    "kernel.pid_max": 12,
    "kernel.threads-max": 12,
    "net.netfilter.nf_conntrack_max": 40,
}
#: A collector keeps a connection from each master and startd, and a schedd one for each shadow.
_FILES_PER_HOST = 4
_BYTES_PER_HOST = 12 << 20


def raise_file_limit() -> None:
    """To the hard limit. Crosswind holds a socket for each host, and daemons inherit the limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft < (wanted := min(hard, 65536)):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _capacities() -> dict[str, int]:
    """For each remedy, the hosts that fit without it."""
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    found = {"raise the hard limit of `ulimit -n`": files // _FILES_PER_HOST}
    for name, each in _SYSCTLS.items():
        if limit := sysctl(name):
            found[f"raise the sysctl {name}"] = int(limit) // each
    for line in Path("/proc/meminfo").read_text().splitlines():
        if line.startswith("MemAvailable:"):
            found["free or add memory"] = int(line.split()[1]) * 1024 // _BYTES_PER_HOST
    return found


def check_room_for(hosts: int) -> str:
    remedy, most = min(_capacities().items(), key=lambda each: each[1])
    if most < hosts:
        raise Unavailable(f"room for about {most} hosts, not {hosts}; {remedy}")
    return f"room for about {most} hosts; for more, {remedy}"
