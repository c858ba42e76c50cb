"""A root with Debian's MIT Kerberos, for the host that is a lab's key distribution centre."""

from pathlib import Path

from crosswind.builds.build import Build, Progress
from crosswind.builds.install.bootstrap import bootstrap
from crosswind.model.platforms import Platform
from crosswind.system.cache import Cache, digest, file_digest

_INCLUDE = "--include=krb5-kdc,krb5-admin-server,iproute2,procps"


def prepare_kdc(platform: Platform, cache: Cache, progress: Progress) -> Build:
    """It has no HTCondor, and is a `Build` only so that a runtime can boot a host from it."""

    def make(folder: Path) -> dict[str, str]:
        bootstrap("trixie", platform, folder / "root", [_INCLUDE], progress)
        return {"packages": file_digest(folder / "root/var/lib/dpkg/status")}

    entry = cache.get(
        f"kdc-{platform.debian_arch}-{digest(_INCLUDE)[:8]}",
        make,
        needs=["root/usr/sbin/krb5kdc", "root/usr/sbin/kadmin.local", "root/usr/bin/bash"],
        on_wait=lambda: progress("the Kerberos KDC: another process builds it"),
    )
    return Build("MIT Kerberos", platform, "", entry.facts["packages"], entry.folder / "root")
