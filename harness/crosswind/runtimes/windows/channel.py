"""Builds the agent in `agent/`, puts it on a machine, and asks things of it.

Windows' own tools print in the machine's language and code page, change between releases, and
take arguments through cmd.exe. The agent calls the Win32 API instead, and the only text that a
shell ever sees is its name.
"""

import contextlib
import re
import secrets
import struct
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import paramiko

from crosswind.builds.mingw import compile_for_windows
from crosswind.model.errors import HarnessError
from crosswind.runtimes.host import DEADLINE
from crosswind.runtimes.ssh.transport import Interrupted, Silence, SshConnection
from crosswind.system.cache import Cache
from crosswind.system.programs import one_line

_MAGIC = b"crosswind-reply-1\n"
_END = 0xFFFFFFFF
_NUMBER = struct.Struct("<I")
#: sshd allows ten sessions on a connection.
_PROCESSES = 6
_FRESH_SECONDS = 300
_TRANSPORT_ERRORS = (paramiko.SSHException, EOFError, OSError)

Field = str | int | bytes


class Refused(HarnessError):
    """Windows answered with an error code."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


class Missing(Refused, FileNotFoundError):
    """No such file, no such path, or not a folder."""


@contextlib.contextmanager
def tolerating(*codes: int) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        if error.code not in codes:
            raise


class System(NamedTuple):
    major: int
    minor: int
    build: int
    code_page: int
    administrator: int
    wine: int
    #: Since 1970.
    milliseconds: int


def build_agent(cache: Cache) -> Path:
    sources = sorted(Path(__file__).with_name("agent").glob("*.[ch]"))
    return compile_for_windows("agent", sources, cache, ["-lws2_32", "-liphlpapi", "-lntdll"])


def build_probe(cache: Cache) -> Path:
    source = Path(__file__).with_name("probe.c")
    return compile_for_windows("probe", [source], cache, ["-municode", "-lws2_32"])


def encode_request(fields: Sequence[Field]) -> bytes:
    parts = [field if isinstance(field, bytes) else str(field).encode() for field in fields]
    return b"".join(_NUMBER.pack(len(part)) + part for part in parts) + _NUMBER.pack(_END)


def decode_reply(output: bytes) -> tuple[list[bytes], int] | None:
    """Fields and error code, or None for a reply that is missing or cut short."""
    # A login script may have printed something first.
    _, _, body = output.partition(_MAGIC)
    fields: list[bytes] = []
    at = 0
    while at + 2 * _NUMBER.size <= len(body):
        (size,) = _NUMBER.unpack_from(body, at)
        at += _NUMBER.size
        if size == _END:
            return fields, _NUMBER.unpack_from(body, at)[0]
        fields.append(body[at : at + size])
        at += size
    return None


def has_ended(channel: paramiko.Channel) -> bool:
    return bool(channel.closed or channel.eof_received)


def end(channel: paramiko.Channel) -> None:
    """Returns when the agent on that channel has exited."""
    with contextlib.suppress(*_TRANSPORT_ERRORS):
        channel.shutdown_write()
    channel.status_event.wait(DEADLINE)


class Agent:
    """It lives in the account's own folder, where SFTP and the shell both start."""

    def __init__(self, connection: SshConnection, program: Path) -> None:
        self.name = connection.name
        self.connection = connection
        # Starting a process costs far more than a request, so a few are kept waiting.
        self._idle: list[paramiko.Channel] = []
        self._turns = threading.Semaphore(_PROCESSES)
        # Two runs may be on one machine, if only for as long as one takes to see the lease.
        self._file = f"crosswind-agent-{secrets.token_hex(4)}.exe"
        try:
            with connection.sftp("sending the agent") as files:
                #: By the machine's clock.
                self._sent = files.put(str(program), self._file).st_mtime or 0
        except (FileNotFoundError, PermissionError) as error:
            raise HarnessError(
                f"{self.name}: cannot write to the account's profile folder: {error.strerror}"
            ) from None

    def start(self, connection: SshConnection, what: str) -> paramiko.Channel:
        # This means the same to cmd.exe and to PowerShell.
        return connection.start(f".\\{self._file}", what=what)

    def ask(
        self, operation: str, *fields: Field, about: str = "", limit: float = 60
    ) -> list[bytes]:
        """`about` goes into errors, and no field does: one may be a key."""
        what = f"{operation} {about}".strip()
        with self._turns:
            channel = self._idle_channel() or self.start(self.connection, what)
            try:
                answer = self.exchange(channel, what, [operation, *fields], limit)
            except Refused:
                self._idle.append(channel)
                raise
            except BaseException:
                with contextlib.suppress(*_TRANSPORT_ERRORS):
                    channel.close()
                raise
            self._idle.append(channel)
            return answer

    def _idle_channel(self) -> paramiko.Channel | None:
        with contextlib.suppress(IndexError):
            while has_ended(channel := self._idle.pop()):
                pass
            return channel
        return None

    def exchange(
        self, channel: paramiko.Channel, what: str, request: Sequence[Field], limit: float
    ) -> list[bytes]:
        """Sends the request once. Only a whole reply shows that anything was done."""
        out, reply = bytearray(), None
        channel.settimeout(limit)
        try:
            channel.sendall(encode_request(request))
            while reply is None and (more := channel.recv(1 << 20)):
                out += more
                reply = decode_reply(bytes(out)) if out[-8:-4] == _NUMBER.pack(_END) else None
        except TimeoutError:
            raise Silence(f"{self.name}: no answer to {what} in {limit:g} s") from None
        except _TRANSPORT_ERRORS:
            pass  # How the session ended tells more.
        if reply is None:
            raise self._no_reply(channel, what, bytes(out))
        answer, code = reply
        if code:
            reason = " ".join(answer[-1].decode().split()).rstrip(".") or "failed"
            kind = Missing if code in (2, 3, 267) else Refused
            raise kind(f"{self.name}: {what}: {reason} (Windows error {code})", code)
        return answer

    def _no_reply(self, channel: paramiko.Channel, what: str, out: bytes) -> HarnessError:
        if not channel.status_event.wait(10) or channel.exit_status == -1:
            return Interrupted(
                f"{self.name}: the SSH connection dropped during {what}, "
                "which may have taken effect and was not sent again"
            )
        err = channel.recv_stderr(2000) if channel.recv_stderr_ready() else b""
        said = one_line(err or out.partition(_MAGIC)[0])
        return HarnessError(
            f"{self.name}: no reply to {what} ({said[:200] or f'exit {channel.exit_status}'}); "
            f"check that this is 64-bit Windows, and that the account may run {self._file}"
        )

    def table(self, operation: str, columns: int) -> list[list[str]]:
        cells = [field.decode() for field in self.ask(operation)]
        return [cells[at : at + columns] for at in range(0, len(cells), columns)]

    def describe(self) -> System:
        return System(*map(int, self.ask("describe")))

    def remove_others(self) -> None:
        """Removes the agents that dead runs left. For the holder of the lease."""
        with self.connection.sftp("tidying up") as files:
            for name in files.listdir():
                if name != self._file and re.fullmatch(r"crosswind-agent-\w{8}\.exe", name):
                    # Another run may have just sent its own, to ask for the lease.
                    with contextlib.suppress(OSError):
                        if (files.stat(name).st_mtime or 0) < self._sent - _FRESH_SECONDS:
                            files.remove(name)

    def remove(self) -> None:
        """Windows removes no program while it runs."""
        while channel := self._idle_channel():
            end(channel)
        with contextlib.suppress(FileNotFoundError), self.connection.sftp("tidying up") as files:
            files.remove(self._file)
