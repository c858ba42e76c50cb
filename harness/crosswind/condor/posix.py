"""HTCondor on Linux."""

from types import MappingProxyType
from typing import Any

from crosswind.condor import sanitizers
from crosswind.condor.dialect import Dialect

_IN_SBIN = {
    *("condor_advertise", "condor_master", "condor_off", "condor_on", "condor_reconfig"),
    *("condor_restart", "condor_set_shutdown", "condor_store_cred", "condor_updates_stats"),
    *("condor_fetchlog", "condor_preen", "condor_sos"),
}


class PosixDialect(Dialect):
    suffix = ".sh"
    errno = MappingProxyType(
        {"refused": 111, "reset": 104, "timed out": 110, "unreachable": 113, "no route": 101}
    )

    @property
    def environment(self) -> dict[str, str]:
        # Only a Kerberos lab has the file. Others are kept from the realm of a site's machine.
        realm = {"KRB5_CONFIG": f"{self.host.home}/security/krb5.conf"}
        return {**super().environment, **realm, **sanitizers.environment(self.host.scratch)}

    def prepare(self) -> None:
        self.host.make_folders(self.host.scratch, mode=0o1777)
        super().prepare()

    def knobs(self) -> dict[str, Any]:
        return {
            "RELEASE_DIR": self.build.release_dir,
            "LIBEXEC": self.build.libexec,
            "LIB": self.build.lib,
            "LOCAL_DIR": self.host.home,
            "MAIL": "/bin/true",
            # Hosts share the machine's kernel, which is not theirs to change.
            "BASE_CGROUP": "",
            "MOUNT_UNDER_SCRATCH": "",
            "ENABLE_KERNEL_TUNING": False,
            # The startd runs every plugin at start, and the Python ones are slow.
            "FILETRANSFER_PLUGINS": "$(LIBEXEC)/data_plugin",
        }

    def tool(self, name: str) -> str:
        return f"{self.build.release_dir}/{'sbin' if name in _IN_SBIN else 'bin'}/{name}"

    def start(self) -> None:
        output = f"{self.host.home}/log/master.out"
        self.host.spawn([self.tool("condor_master"), "-f"], output=output, env=self.environment)

    def request_stop(self, *, fast: bool) -> None:
        masters = {p.pid: p for p in self.host.processes() if p.name == "condor_master"}
        for master in masters.values():
            if master.parent not in masters:
                self.host.signal(master.pid, "QUIT" if fast else "TERM")
