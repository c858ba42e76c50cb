"""Reads a user's build as a tar stream, without writing or running any of it.

A package, a tarball and a folder differ only in the program that prints the stream.
"""

import contextlib
import subprocess
import tarfile
import tempfile
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO

from crosswind.model.errors import UsageError
from crosswind.system import programs

MAX_GIB = 16
MAX_FILES = 200_000

_CHUNK = 1 << 16


@dataclass(frozen=True)
class Archive:
    #: What messages call it.
    label: str
    #: Prints the tar stream.
    argv: tuple[str, ...]

    @contextlib.contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        """Leaving the block in the ordinary way checks the archive to its last byte."""
        program, *arguments = self.argv
        with (
            tempfile.TemporaryFile() as complaints,
            subprocess.Popen(
                [programs.require(program), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=complaints,
            ) as printer,
        ):
            assert printer.stdout is not None
            problem = ""
            try:
                yield printer.stdout
                while printer.stdout.read(_CHUNK):
                    pass
                printer.wait()
            except tarfile.TarError as error:
                problem = str(error)
                # If the program gave up first, it has the better explanation.
                with contextlib.suppress(subprocess.TimeoutExpired):
                    printer.wait(timeout=1)
            finally:
                failed = printer.poll()
                printer.kill()
            if failed:
                complaints.seek(0)
                said = complaints.read().decode(errors="replace").strip().splitlines()
                problem = said[0] if said else f"{program} exited with status {failed}"
            if problem:
                raise UsageError(
                    f"{self.label}: truncated, damaged or not a tar archive ({problem}); "
                    "fetch or build it again"
                )

    def files(self) -> Generator[tuple[PurePosixPath, IO[bytes] | None], None, None]:
        """Each file with its content, and each link with None. Refuses what is unsafe to unpack."""
        links: set[PurePosixPath] = set()
        size = 0
        with self.stream() as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for count, member in enumerate(tar, start=1):
                size += member.size
                if size > MAX_GIB << 30 or count > MAX_FILES:
                    raise UsageError(
                        f"{self.label}: past the limit of {MAX_GIB} GiB or {MAX_FILES} files "
                        "unpacked; leave out debug symbols and whatever is not HTCondor"
                    )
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
