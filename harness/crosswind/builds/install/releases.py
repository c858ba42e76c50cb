"""Installs a release tarball or a `release_dir` into a root."""

import re
from pathlib import Path, PurePosixPath

from crosswind.builds.formats.archives import Archive
from crosswind.builds.formats.contents import Contents
from crosswind.builds.install.own import Installed
from crosswind.builds.install.sandbox import check_inside, run_inside
from crosswind.model.errors import UsageError

RELEASE_DIR = PurePosixPath("/opt/condor")

_UNPACKED = "/opt/unpacked"
_UNPACK = f"mkdir {_UNPACKED}; tar --extract --no-same-owner --touch --directory {_UNPACKED}"
# The build's libraries come last, so that they replace none that the system's programs use.
_WIRE_IN = f"""
chmod -R a+rX {_UNPACKED}
ln -s "{_UNPACKED}/$1" {RELEASE_DIR}
for program in {RELEASE_DIR}/bin/* {RELEASE_DIR}/sbin/*; do ln -sf "$program" /usr/local/bin; done
printf '%s\\n' {RELEASE_DIR}/lib {RELEASE_DIR}/lib/condor >/etc/ld.so.conf.d/zzz-condor.conf
ldconfig
mkdir -p /etc/condor
"""


def install_release(archive: Archive, root: Path, contents: Contents) -> Installed:
    # Unpacked from inside the root, no path can lead out of it, whatever the checks missed.
    with archive.stream() as stream:
        if not (ran := run_inside(root, _UNPACK, stdin=stream)).ok:
            raise UsageError(f"{archive.label}: does not unpack ({ran.tail()}); pack it again")
    check_inside(root, f"installing {archive.label}", _WIRE_IN, str(contents.prefix))
    declared = re.match(r"condor-(\d+\.\d+\.\d+)", str(contents.prefix))
    return Installed(RELEASE_DIR, declared[1] if declared else "")
