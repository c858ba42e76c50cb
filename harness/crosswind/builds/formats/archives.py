"""Reads a user's build as a tar stream, without writing or running any of it.

A package, a tarball and a folder differ only in the program that prints the stream.
"""

import contextlib
import hashlib
import io
import tarfile
import tempfile
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO

from crosswind.builds.formats.paths import MAX_GIB, check_name
from crosswind.model.errors import UsageError
from crosswind.system import programs

MAX_FILES = 200_000

_CHUNK = 1 << 16
#: What a stream may hold beside its files' content: in all, and more for each file.
_PADDING, _HEADERS = 16 << 20, 8 << 10


class _Rationed(io.RawIOBase):
    """A stream that gives no more than `allowed` bytes, so that an endless one is soon refused."""

    def __init__(self, stream: IO[bytes], on_bytes: Callable[[bytes], object]) -> None:
        self.allowed = _PADDING
        self._stream = stream
        self._on_bytes = on_bytes

    def read(self, size: int = _CHUNK) -> bytes:
        data = self._stream.read(size)
        self.allowed -= len(data)
        if self.allowed < 0:
            raise tarfile.ReadError("it goes on far beyond the files that it lists")
        self._on_bytes(data)
        return data


@dataclass(frozen=True)
class Archive:
    #: What messages call it.
    label: str
    #: Prints the tar stream.
    argv: tuple[str, ...]
    #: What the user's file is meant to be.
    kind: str = "a tar archive"

    @contextlib.contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        """Leaving the block in the ordinary way checks the archive to its last byte."""
        with (
            tempfile.TemporaryFile() as complaints,
            programs.start(self.argv, stdout=programs.PIPE, stderr=complaints) as printer,
        ):
            assert printer.stdout is not None
            problem = ""
            try:
                yield printer.stdout
                while printer.stdout.read(_CHUNK):
                    pass
                printer.wait()
            # tarfile lets the last two through for a malformed or endless run of headers.
            except (tarfile.TarError, ValueError, RecursionError) as error:
                problem = str(error)
                # If the program gave up first, it has the better explanation.
                with contextlib.suppress(programs.Late):
                    printer.wait(timeout=1)
            finally:
                failed = printer.poll()
                printer.kill()
            if failed:
                complaints.seek(0)
                said = complaints.read().decode(errors="replace").strip().splitlines()
                problem = said[0] if said else f"{self.argv[0]} exited with status {failed}"
            if problem:
                raise UsageError(
                    f"{self.label}: truncated, damaged or not {self.kind} ({problem}); "
                    "fetch or build it again"
                )

    def files(
        self, on_bytes: Callable[[bytes], object] = lambda data: None
    ) -> Generator[tuple[PurePosixPath, IO[bytes] | None], None, None]:
        """Each file with its content, and each link with None. Refuses what is unsafe to unpack."""
        links: set[PurePosixPath] = set()
        size = 0
        with (
            self.stream() as whole,
            _Rationed(whole, on_bytes) as stream,
            tarfile.open(fileobj=stream, mode="r|", bufsize=_CHUNK) as tar,
        ):
            for count, member in enumerate(tar, start=1):
                size += member.size
                stream.allowed += member.size + _HEADERS
                if size > MAX_GIB << 30 or count > MAX_FILES:
                    raise UsageError(
                        f"{self.label}: past the limit of {MAX_GIB} GiB or {MAX_FILES} files "
                        "unpacked; leave out debug symbols and whatever is not HTCondor"
                    )
                check_name(self.label, member.name)
                if problem := _danger(member, links):
                    raise UsageError(f"{self.label}: {problem}; pack it again without that entry")
                path = PurePosixPath(member.name)
                if member.issym() or (member.islnk() and PurePosixPath(member.linkname) in links):
                    links.add(path)
                if not member.isdir():
                    yield path, tar.extractfile(member) if member.isfile() else None
            # tarfile takes a stream that stops between two members for a whole one.
            if tar.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("it has no end marker")
            while stream.read():
                pass

    def checksum(self) -> str:
        """Of the tar stream."""
        checksum = hashlib.sha256()
        for _ in self.files(checksum.update):
            pass
        return checksum.hexdigest()


def _danger(member: tarfile.TarInfo, links: set[PurePosixPath]) -> str:
    # Pipes pass: a release_dir in which a personal pool has run holds the procd's.
    if member.ischr() or member.isblk():
        return f"{member.name!r} is a device"
    for name in (member.name, member.linkname) if member.islnk() else (member.name,):
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            return f"the path {name!r} escapes the archive"
        if through := links.intersection(path.parents):
            return f"the path {name!r} escapes the archive through the link {str(min(through))!r}"
    return ""
