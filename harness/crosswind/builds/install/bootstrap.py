"""Makes a Debian root with mmdebstrap."""

import re
from collections.abc import Sequence
from pathlib import Path

from crosswind.builds.build import Progress
from crosswind.builds.install.in_container import bootstrap_in_container
from crosswind.model.errors import Unavailable
from crosswind.model.platforms import Platform
from crosswind.system import programs, rootless

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

OPTIONS = (
    "--mode=root",
    "--variant=essential",
    "--format=directory",
    f"--keyring={KEYRING}",
    # Snapshots and lagging mirrors are past their date. Signatures are still checked.
    '--aptopt=Acquire::Check-Valid-Until "false"',
    '--aptopt=Acquire::Retries "3"',
    "--dpkgopt=force-unsafe-io",
    *(f"--dpkgopt=path-exclude=/usr/share/{each}/*" for each in ("doc", "man", "locale")),
    # x86_64 kernels run i386 programs natively; the check would want another package.
    "--skip=check/qemu",
)


def check_tools() -> str:
    """The path of mmdebstrap. Raises `Unavailable` if it cannot work on this machine itself."""
    mmdebstrap = programs.require("mmdebstrap")
    if not KEYRING.exists():
        raise Unavailable(f"{KEYRING} is missing; `apt-get install debian-archive-keyring`")
    # The key of Debian 12 or a later one signs each suite that Crosswind uses.
    if not re.search(rb"Signing Key \((1[2-9]|[2-9]\d)/", KEYRING.read_bytes()):
        raise Unavailable(
            f"{KEYRING} is too old to verify Debian 13, as Ubuntu 22.04's is; "
            "install Debian 12's debian-archive-keyring package with `dpkg -i`"
        )
    rootless.check_privilege()
    return mmdebstrap


def bootstrap(
    suite: str, platform: Platform, root: Path, options: Sequence[str], progress: Progress
) -> None:
    """Makes a Debian root. `options` are further mmdebstrap options, such as `--include`."""
    label = f"debian:{suite} {platform.debian_arch}"
    progress(f"{label}: building; signatures are checked, the index's expiry date is waived")

    def relay(line: str) -> None:
        if re.match(r"I: (downloading|installing|success)", line):
            progress(f"{label}: {line[3:]}")

    arguments = [*OPTIONS, f"--architectures={platform.debian_arch}", *options, suite]
    try:
        mmdebstrap = check_tools()
    except Unavailable as lack:
        bootstrap_in_container(arguments, root, str(lack), progress)
        return
    # In namespaces of its own, an interrupted build leaves no mount and no process.
    isolation = ["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    argv = [*rootless.as_root(root, isolation), mmdebstrap, *arguments, str(root)]
    programs.run_to_completion(argv, f"building {label}", relay)
