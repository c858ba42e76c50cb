"""Builds the agent in `agent/`, puts it on a machine, and asks it one thing at a time.

Windows' own tools print in the machine's language and code page, change between releases, and
take arguments through cmd.exe. The agent calls the Win32 API instead, and the only text that a
shell ever sees is its name.
"""

import contextlib
import secrets
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from crosswind.builds.cache import Cache
from crosswind.builds.mingw import compile_for_windows
from crosswind.hosts.host import DEADLINE
from crosswind.hosts.ssh import SshConnection
from crosswind.model.errors import HarnessError

_MAGIC = b"crosswind-reply-1\n"
_END = 0xFFFFFFFF
_NUMBER = struct.Struct("<I")

Field = str | int | bytes


class Refused(HarnessError):
    """Windows answered with an error code."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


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


class Agent:
    """It lives in the account's own folder, where SFTP and the shell both start."""

    def __init__(self, connection: SshConnection, program: Path) -> None:
        self.name = connection.name
        self.connection = connection
        # Two runs may be on one machine, if only for as long as one takes to see the lease.
        self._file = f"crosswind-agent-{secrets.token_hex(4)}.exe"
        try:
            connection.upload(program, self._file, limit=DEADLINE)
        except (FileNotFoundError, PermissionError) as error:
            raise HarnessError(
                f"{self.name}: cannot write to the account's profile folder: {error.strerror}"
            ) from None

    @property
    def command(self) -> str:
        """Means the same to cmd.exe and to PowerShell."""
        return f".\\{self._file}"

    def ask(
        self, operation: str, *fields: Field, about: str = "", limit: float = 60
    ) -> list[bytes]:
        """`about` goes into errors, and no field does: one may be a key."""
        what = f"{operation} {about}".strip()
        request = encode_request([operation, *fields])
        _, out, err = self.connection.execute(self.command, request, limit, what=what)
        return self.understand(what, out, err)

    def understand(self, what: str, out: bytes, err: bytes) -> list[bytes]:
        """No exit status counts: only a whole reply shows that something was done."""
        if (reply := decode_reply(out)) is None:
            said = " ".join((err or out.partition(_MAGIC)[0]).decode(errors="replace").split())[
                :200
            ]
            raise HarnessError(
                f"{self.name}: no reply to {what}{f' ({said})' if said else ''}; check that this "
                f"is 64-bit Windows, and that the account may run {self._file} in its profile"
            )
        answer, code = reply
        if code:
            reason = " ".join(answer[-1].decode().split()).rstrip(".") or "failed"
            raise Refused(f"{self.name}: {what}: {reason} (Windows error {code})", code)
        return answer

    def table(self, operation: str, columns: int) -> list[list[str]]:
        cells = [field.decode() for field in self.ask(operation)]
        return [cells[at : at + columns] for at in range(0, len(cells), columns)]

    def describe(self) -> System:
        return System(*map(int, self.ask("describe")))

    def remove(self) -> None:
        with contextlib.suppress(FileNotFoundError), self.connection.sftp("tidying up") as files:
            files.remove(self._file)
