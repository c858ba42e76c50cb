"""Keeps what is meant for a host from acting on this machine.

On a host Crosswind kills every process, takes eth0 down and rewrites /etc. Each such step first
checks where it is, so that a mistake in the way there cannot cost the user their machine.
"""

import os
import socket
from pathlib import Path

from crosswind.system.programs import sysctl

REFUSAL = "refused to do to Crosswind's own machine what is meant for a host"

KERNEL = sysctl("kernel.random.boot_id") or socket.gethostname()
#: Such as `net:[4026531833]`. Read at once, since a thread may enter another network later.
OWN = {
    kind: Path(os.path.realpath(f"/proc/self/ns/{kind}")).name
    for kind in ("pid", "net", "mnt", "uts", "ipc")
}


def guard(*kinds: str) -> str:
    """Shell text that exits in one of our own namespaces of these kinds, or if it cannot tell.

    Another kernel numbers its namespaces as ours does, so the boot id is compared too.
    """
    files = " ".join(f"/proc/self/ns/{kind}" for kind in kinds)
    ours = "|".join(f"'{KERNEL}'*'{OWN[kind]}'*" for kind in kinds)
    return f"""
read -r kernel </proc/sys/kernel/random/boot_id && spaces=$(readlink {files}) || exit 125
case $kernel$spaces in {ours}) echo "{REFUSAL}" >&2; exit 125; esac
"""


#: Begins each script that would wreck a machine.
ON_A_HOST = guard("pid", "net", "mnt")
