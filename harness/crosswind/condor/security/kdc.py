"""Debian's MIT KDC, on a host of its own in the lab."""

import secrets
from collections.abc import Callable, Iterable

from crosswind.model.errors import HarnessError
from crosswind.model.placement import DOMAIN
from crosswind.runtimes.host import DEADLINE, Host
from crosswind.runtimes.posix import PATH, PosixHost
from crosswind.waiting.waits import PATIENCE, stretched, ticks

NAME = "crosswind-kdc"
REALM = DOMAIN.upper()
PORT = 88

_LOG = "/var/log/krb5kdc.log"
_READY = "commencing operation"
# The server runs only from so many seconds after a datagram has come until it has read them all.
_BRAKE = """
unread() { ss -Hlun | grep -q '^UNCONN  *[1-9]'; }
while kill -s STOP "$0"; do
    until unread; do sleep 0.1; done
    sleep "$1"
    kill -s CONT "$0"
    while sleep 0.05; unread; do :; done
done
"""
_SERVER = f"""
[kdcdefaults]
kdc_listen = {PORT}
kdc_tcp_listen = {PORT}

[realms]
{REALM} = {{
    database_name = /var/lib/krb5kdc/principal
    key_stash_file = /etc/krb5kdc/stash
    default_principal_flags = +preauth
}}

[logging]
kdc = FILE:{_LOG}
"""


def client_configuration(folder: str) -> bytes:
    """A host's krb5.conf. Whatever else the library writes goes into `folder`."""
    return f"""
[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
rdns = false
default_rcache_name = file2:{folder}/replays

[realms]
{REALM} = {{
    kdc = {NAME}.{DOMAIN}:{PORT}
}}
""".encode()


def principal(host_name: str) -> str:
    return f"host/{host_name}@{REALM}"


class Kdc:
    def __init__(self, host: Host) -> None:
        """Makes the realm, and returns when the server listens."""
        assert isinstance(host, PosixHost)
        self.host = host
        host.write("/etc/krb5.conf", client_configuration("/var/tmp"))
        host.write("/etc/krb5kdc/kdc.conf", _SERVER.encode())
        master_password = secrets.token_hex(16)
        self._run("kdb5_util", "create", "-s", lines=[master_password, master_password])
        self._server = self._brake = 0
        self.start()

    @property
    def troubled(self) -> bool:
        return not self._server or bool(self._brake)

    def start(self) -> None:
        earlier = len(self.log(_READY))
        self._server = self.host.spawn(["krb5kdc", "-n"], output=_LOG, env={})
        self._await(lambda: len(self.log(_READY)) > earlier, "start")

    def stop(self) -> None:
        self._require_untroubled()
        self._end(self._server)
        self._server = 0

    def slow_down(self, seconds: float) -> None:
        self._require_untroubled()
        argv = ["bash", "-c", _BRAKE, str(self._server), f"{seconds:g}"]
        self._brake = self.host.spawn(argv, output=_LOG, env={})
        self._await(lambda: any(each.stopped for each in self.host.processes()), "slow down")

    def speed_up(self) -> None:
        self._end(self._brake)
        self._brake = 0
        self.host.signal(self._server, "CONT")

    def _require_untroubled(self) -> None:
        if self.troubled:
            raise HarnessError("the KDC is already down or slow; heal that fault first")

    def _end(self, pid: int) -> None:
        self.host.signal(pid, "KILL")
        self._await(lambda: all(each.pid != pid for each in self.host.processes()), "obey a signal")

    def _await(self, done: Callable[[], bool], action: str) -> None:
        if not any(done() for _ in ticks(stretched(PATIENCE))):
            raise HarnessError(f"the KDC did not {action}: {' '.join(self.log()[-3:])}")

    def log(self, text: str = "") -> list[str]:
        """The lines of its log that have this text."""
        try:
            lines = self.host.read(_LOG).decode(errors="replace").splitlines()
        except FileNotFoundError:
            return []
        return [line for line in lines if text in line]

    def add(self, host_names: Iterable[str]) -> None:
        self._run("kadmin.local", lines=[f"addprinc -randkey {principal(n)}" for n in host_names])

    def new_keytabs(self, host_names: Iterable[str]) -> dict[str, bytes]:
        """Gives each host's principal a new key, after which its earlier keytab is of no use."""
        files = {name: f"/root/{secrets.token_hex(8)}.keytab" for name in host_names}
        requests = [f"ktadd -k {file} {principal(name)}" for name, file in files.items()]
        said = self._run("kadmin.local", lines=requests)
        try:
            return {name: self.host.read(file) for name, file in files.items()}
        except FileNotFoundError:
            # Reading its requests from a pipe, kadmin exits 0 whatever becomes of them.
            raise HarnessError(f"the KDC made no keytab: {said[-400:]}") from None

    def _run(self, *argv: str, lines: Iterable[str]) -> str:
        """Returns its complaints."""
        stdin = "".join(f"{line}\n" for line in lines).encode()
        status, _, said = self.host.execute(["env", f"PATH={PATH}", *argv], stdin, DEADLINE)
        if status != 0:
            raise HarnessError(f"on the KDC, {argv[0]} exited {status}: {said.decode()}")
        return said.decode(errors="replace")
