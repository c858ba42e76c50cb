"""The SSH transport: command lines and files, each within a deadline and each sent once.

A connection that is found dead is opened again before the next operation. One that dies during
an operation is an error, because nobody can tell how far the operation got.
"""

import contextlib
import io
import logging
import shutil
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO

import paramiko

from crosswind.model.errors import HarnessError
from crosswind.model.site import Account
from crosswind.runtimes.ssh import trust

CONNECT_DEADLINE = 30.0
FILE_DEADLINE = 120.0

#: sshd allows ten sessions on a connection, and is slow to count one as closed.
_SESSIONS = 6
_TRANSPORT_ERRORS = (paramiko.SSHException, paramiko.SFTPError, EOFError, OSError)

# paramiko logs a traceback for each failure that it also raises, and file names at debug level.
_LOG = logging.getLogger("crosswind.paramiko")
_LOG.setLevel(logging.CRITICAL)

#: Opens the connection within so many seconds.
Dial = Callable[[float], socket.socket]


class Unreachable(HarnessError):
    """No SSH server answered. Nothing was sent, so it is safe to try again."""


class Interrupted(HarnessError):
    """The connection dropped during an operation, which may or may not have taken effect."""


class Silence(Interrupted):
    """An operation passed its deadline, and the connection was dropped to end it."""


class SshConnection:
    """Safe to use from several threads. Connects when it is first used."""

    def __init__(
        self,
        name: str,
        address: str,
        account: Account,
        *,
        dial: Dial | None = None,
        connect_deadline: float = CONNECT_DEADLINE,
    ) -> None:
        self.name = name
        self._address = address
        self.account = account
        self._dial = dial or (
            lambda limit: socket.create_connection((address, account.port), limit)
        )
        self._connect_deadline = connect_deadline
        self._client: paramiko.SSHClient | None = None
        self._closed = False
        self._connecting = threading.Lock()
        self._sessions = threading.Semaphore(_SESSIONS)
        self._files: paramiko.SFTPClient | None = None
        self._using_files = threading.Lock()

    def connect(self) -> paramiko.Transport:
        with self._connecting:
            if self._closed:
                raise HarnessError(f"{self.name} is gone")
            transport = self._client.get_transport() if self._client else None
            if transport is None or not transport.is_active():
                self.disconnect()
                self._client = self._log_in()
                transport = self._client.get_transport()
                assert transport
                transport.set_keepalive(30)
            return transport

    def _log_in(self) -> paramiko.SSHClient:
        account, limit = self.account, self._connect_deadline
        place = f"{self._address} port {account.port}"
        client = paramiko.SSHClient()
        client.set_log_channel(_LOG.name)
        label = trust.host_label(self._address, account.port)
        for trusted in trust.trusted_keys(self.name, account, self._address):
            client.get_host_keys().add(label, trusted.get_name(), trusted)
        key = trust.private_key(self.name, account.key) if account.key else None
        check = "check `address` and `port`, and that sshd is running"
        try:
            wire = self._dial(limit)
        except OSError as error:
            reason = error.strerror or f"no answer in {limit:g} s"
            raise Unreachable(f"{self.name}: cannot reach {place}: {reason}; {check}") from None
        if wire.family != socket.AF_UNIX:
            wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            with _watchdog(wire, limit) as expired:
                client.connect(
                    self._address,
                    account.port,
                    account.user,
                    pkey=key,
                    sock=wire,
                    allow_agent=key is None,
                    look_for_keys=False,
                    # The watchdog comes first, so that no time-out passes for a refusal.
                    timeout=limit + 5,
                    banner_timeout=limit + 5,
                    auth_timeout=limit + 5,
                )
        except _TRANSPORT_ERRORS as error:
            transport = client.get_transport()
            answering = bool(transport and transport.is_active()) and not expired.is_set()
            client.close()
            wire.close()
            if isinstance(error, paramiko.BadHostKeyException):
                raise HarnessError(
                    f"{self.name}: the host key of {place} has changed: it is "
                    f"{error.key.fingerprint}, not {error.expected_key.fingerprint}; "
                    "if the machine was reinstalled, update `host_key` or known_hosts"
                ) from None
            if answering:
                raise HarnessError(
                    f"{self.name}: {place} refused {account.key or 'every key of ssh-agent'} for "
                    f"{account.user}; add its public half to that account's authorized keys"
                ) from None
            reason = f"no answer in {limit:g} s" if expired.is_set() else "the handshake failed"
            raise Unreachable(f"{self.name}: no SSH at {place}: {reason}; {check}") from None
        return client

    @contextlib.contextmanager
    def _operation(self, what: str, limit: float) -> Iterator[paramiko.Transport]:
        transport = self.connect()
        with _watchdog(transport.sock, limit) as expired:
            try:
                yield transport
            except _TRANSPORT_ERRORS as error:
                if expired.is_set():
                    transport.close()
                    raise Silence(f"{self.name}: no answer to {what} in {limit:g} s") from None
                if isinstance(error, FileNotFoundError | PermissionError):
                    raise
                # paramiko fails the operation a moment before it marks the connection dead.
                transport.join(0.2)
                if transport.is_active():
                    raise HarnessError(f"{self.name}: {what} failed: {error}") from None
                raise Interrupted(
                    f"{self.name}: the SSH connection dropped during {what}, "
                    "which may have taken effect and was not sent again"
                ) from None

    def execute(
        self,
        command: str,
        stdin: bytes | IO[bytes] = b"",
        limit: float = 60,
        *,
        what: str = "a command",
    ) -> tuple[int, bytes, bytes]:
        """Status, stdout and stderr of a line given to the account's shell, with no terminal.

        Errors say `what`, never the line, which may hold a secret. At `limit` the connection is
        dropped (`Silence`). That does not end the command: bound it on the machine as well.
        """
        with self._sessions, self._operation(what, limit) as transport:
            channel = transport.open_session(timeout=limit + 5)
            try:
                channel.exec_command(command)
                out, err = _exchange(
                    channel, io.BytesIO(stdin) if isinstance(stdin, bytes) else stdin
                )
                if (status := channel.recv_exit_status()) == -1:
                    raise EOFError("it ended without an exit status")
                return status, out, err
            finally:
                with contextlib.suppress(*_TRANSPORT_ERRORS):
                    channel.close()

    def start(self, command: str, *, what: str = "a command") -> paramiko.Channel:
        """A command that runs for as long as the caller keeps its channel."""
        with self._operation(what, self._connect_deadline) as transport:
            channel = transport.open_session(timeout=self._connect_deadline + 5)
            channel.exec_command(command)
            return channel

    @contextlib.contextmanager
    def sftp(self, what: str, limit: float = FILE_DEADLINE) -> Iterator[paramiko.SFTPClient]:
        """For file operations, which may raise `FileNotFoundError` and `PermissionError`."""
        with self._using_files, self._operation(what, limit) as transport:
            channel = self._files.get_channel() if self._files else None
            if channel is None or channel.closed or channel.get_transport() is not transport:
                self._files = transport.open_sftp_client()
            assert self._files
            yield self._files

    def client_options(self, address: str = "", port: int = 0) -> list[str]:
        """Arguments that make OpenSSH's client log in as this connection does."""
        keys = trust.trusted_keys(self.name, self.account, self._address)
        known = "".join(f"machine {key.get_name()} {key.get_base64()}\\n" for key in keys)
        options = {
            "KnownHostsCommand": f'/usr/bin/printf "{known}"',
            "HostKeyAlias": "machine",
            "UserKnownHostsFile": "none",
            "StrictHostKeyChecking": "yes",
        }
        return [
            *("-F", "none", *(f"-o{name}={value}" for name, value in options.items())),
            *(["-oIdentitiesOnly=yes", "-i", str(self.account.key)] if self.account.key else []),
            *("-l", self.account.user, "-p", str(port or self.account.port)),
            address or self._address,
        ]

    def disconnect(self) -> None:
        """The next operation connects afresh."""
        if client := self._client:
            client.close()

    def close(self) -> None:
        self._closed = True
        self.disconnect()


@contextlib.contextmanager
def _watchdog(wire: socket.socket, limit: float) -> Iterator[threading.Event]:
    """Many of paramiko's waits have no time-out, but all of them end when the socket does."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        with contextlib.suppress(OSError):
            wire.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(limit, expire)
    timer.daemon = True
    timer.start()
    try:
        yield expired
    finally:
        timer.cancel()


def _exchange(channel: paramiko.Channel, stdin: IO[bytes]) -> tuple[bytes, bytes]:
    """Feeds and drains a command together, since either may stall until the other moves."""

    def feed() -> None:
        # A command may exit without reading all that it was given.
        with contextlib.suppress(*_TRANSPORT_ERRORS), channel.makefile_stdin("wb") as pipe:
            shutil.copyfileobj(stdin, pipe)

    threading.Thread(target=feed, daemon=True).start()
    with ThreadPoolExecutor(1) as pool:
        errors = pool.submit(channel.makefile_stderr("rb").read)
        try:
            return channel.makefile("rb").read(), errors.result()
        except BaseException:
            channel.close()  # Or Ctrl-C would wait for the command.
            raise
