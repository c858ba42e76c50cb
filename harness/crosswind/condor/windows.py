"""HTCondor on Windows, as a service."""

from pathlib import Path
from types import MappingProxyType
from typing import Any

from crosswind.builds.build import Build
from crosswind.condor.dialect import Dialect
from crosswind.model.errors import ToolFailed, Unhealthy
from crosswind.model.placement import DOMAIN
from crosswind.runtimes.windows import release
from crosswind.runtimes.windows.host import WindowsHost
from crosswind.runtimes.windows.link import LAB
from crosswind.runtimes.windows.text import native

#: What Windows gives a program that needs a DLL which is not there.
_NO_DLL = 0xC0000135


def network_knobs(name: str, port: int) -> dict[str, Any]:
    """The machine has a name and a network of its own, which the pool must not use."""
    return {
        "NETWORK_HOSTNAME": f"{name}.{DOMAIN}",
        "NETWORK_INTERFACE": str(LAB.network_address).replace(".0.0", ".*"),
        "BIND_ALL_INTERFACES": False,
        "ENABLE_IPV6": False,
        "SHARED_PORT_PORT": port,
    }


class WindowsDialect(Dialect):
    suffix = ".bat"
    #: Winsock's. It ignores a firewall's ICMP answer, so that connection times out.
    errno = MappingProxyType(
        {
            "refused": 10061,
            "reset": 10054,
            "timed out": 10060,
            "unreachable": 10060,
            "no route": 10051,
        }
    )
    host: WindowsHost

    def __init__(self, host: WindowsHost, build: Build, probe: Path) -> None:
        """`probe` is the program through which batch files tell the time and wait."""
        super().__init__(host, build)
        self._probe = probe
        self._home, self._scratch = host.plain_path(host.home), host.plain_path(host.scratch)

    @property
    def environment(self) -> dict[str, str]:
        # The variable outranks the registry, which may name an installed HTCondor's file.
        return {"CONDOR_CONFIG": f"{self._home}\\condor_config", "TZ": "UTC0"}

    def prepare(self) -> None:
        super().prepare()
        host = self.host
        host.write(f"{host.scratch}/programs/probe.exe", self._probe.read_bytes())
        if beside_another := release.has_own_htcondor(host):
            self.port = host.spare_port
        self._alone = host.disposable and not beside_another
        self._release_dir, self.service = release.install(host, self.build)
        self.service.set_environment(self.environment)
        self._check_version()

    def _check_version(self) -> None:
        done = self.host.run([self.tool("condor_version")], env={"CONDOR_CONFIG": "ONLY_ENV"})
        if done.status == _NO_DLL:
            raise Unhealthy(
                f"{self.build.source} needs a DLL that {self.host.name} lacks; "
                "install the Visual C++ Redistributable there"
            )
        if f"$CondorVersion: {self.build.version} " not in done.stdout:
            raise Unhealthy(f"on {self.host.name}, {done}, not version {self.build.version}")

    def knobs(self) -> dict[str, Any]:
        return {
            "RELEASE_DIR": self.host.plain_path(self._release_dir),
            "LOCAL_DIR": self._home,
            "PROCD_ADDRESS": r"\\.\pipe\crosswind_procd",
            "SEC_PASSWORD_DIRECTORY": r"$(LOCAL_DIR)\passwords.d",
            "SEC_TOKEN_POOL_SIGNING_KEY_FILE": r"$(LOCAL_DIR)\passwords.d\POOL",
            "SEC_TOKEN_SYSTEM_DIRECTORY": r"$(LOCAL_DIR)\tokens.d",
            # Tools then act as the pool's administrator, as root's do on Linux. NTSSPI would come
            # first, and name an account that the pool has never heard of.
            "SEC_TOKEN_DIRECTORY": r"$(LOCAL_DIR)\tokens.d",
            "SEC_DEFAULT_AUTHENTICATION_METHODS": "IDTOKENS",
            **network_knobs(self.host.name, self.port),
            # The master's rules would outlast the lab. Joining the fabric opens the firewall.
            "ADD_WINDOWS_FIREWALL_EXCEPTION": False,
            "FILETRANSFER_PLUGINS": r"$(LIBEXEC)\data_plugin.exe",
            # Every HTCondor on a machine would run jobs as condor-slot1_1, and end all of that
            # account's processes with each job. Without reuse, each starter makes its own account.
            "REUSE_CONDOR_RUN_ACCOUNT": self._alone,
        }

    def in_config(self, path: str) -> str:
        return native(path.replace(self.host.scratch, self._scratch, 1))

    def tool(self, name: str) -> str:
        return f"{self._release_dir}/bin/{name}.exe"

    def start(self) -> None:
        self.service.start("-c", self.environment["CONDOR_CONFIG"])

    def request_stop(self, *, fast: bool) -> None:
        """The only stop that a service knows is the fast one."""
        if fast:
            self.service.ask_to_stop()
        elif any(process.name == "condor_master" for process in self.host.processes()):
            done = self.host.run([self.tool("condor_off"), "-master"], env=self.environment)
            if done.status != 0:
                raise ToolFailed(f"on {self.host.name}, {done}")
