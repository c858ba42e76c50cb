"""Opens compressed files, archives and mails as streams. Nothing is unpacked to disk."""

import bz2
import email
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

#: Archives and compression inside one another. A .tar.gz is two layers.
MAX_LAYERS = 5
#: Of one packed file, once it is unpacked.
MAX_BYTES = 4 << 30
#: A mail, or a zip file that is not itself on disk, has to be held in memory.
MAX_HELD = 32 << 20

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
_REFUSED = {
    (b"7z\xbc\xaf", b"Rar!", b"\x04\x22\x4d\x18"): "packed by 7z, RAR or lz4; unpack it first",
    (b"LPKSHHRH",): "a binary journal; pipe `journalctl --file` into `crosswind diagnose -`",
}
_MIME = re.compile(rb"(?i)(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?MIME-Version:")
#: RuntimeError is how zipfile refuses a member that is encrypted.
_DAMAGE = (EOFError, RuntimeError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.error)

#: Gives a stream that has `peek` and `read1`.
Opener = Callable[[], Any]
Reader = Callable[[str, Iterator[bytes]], None]


class Skip(Exception):
    """A file is passed over, for the reason given."""


class Skipped(NamedTuple):
    file: str
    reason: str
    #: It may well be a log, and some or all of it could not be read.
    unreadable: bool = False


def unpack(name: str, opener: Opener, read: Reader, layers: int = 0) -> Iterator[Skipped]:
    """Hands each plain file within one file to `read`, which may raise `Skip`."""
    try:
        if layers > MAX_LAYERS:
            raise Skip(f"packed more than {MAX_LAYERS} layers deep; unpack it first")
        with opener() as stream:
            if (inside := _inside(name, stream, layers)) is None:
                read(name, _blocks(stream, layers))
            for member in inside or ():
                yield from unpack(*member, read, layers + 1)
    except Skip as reason:
        yield Skipped(name, str(reason))
    except (OSError, tarfile.TarError, *_DAMAGE) as error:
        yield Skipped(name, getattr(error, "strerror", "") or f"damaged: {error}", unreadable=True)


def _inside(name: str, stream: Any, layers: int) -> Iterator[tuple[str, Opener]] | None:
    head = stream.peek(512)
    for magics, reason in _REFUSED.items():
        if head.startswith(magics):
            raise Skip(reason)
    for magic, decompressor in _DECOMPRESSORS.items():
        if head.startswith(magic):
            return iter([(name, partial(decompressor, stream))])
    if head[257:262] == b"ustar":
        members = _tar(stream)
    elif head.startswith(b"PK\3\4"):
        members = _zip(stream if not layers and stream.seekable() else _held(stream))
    elif name.lower().endswith(".eml") or _MIME.match(head):
        members = _mail(_held(stream))
    else:
        return None
    return ((f"{name}/{each.removeprefix('./').lstrip('/')}", opener) for each, opener in members)


def _blocks(stream: Any, layers: int) -> Iterator[bytes]:
    total = 0
    # One read at a time, so that damage costs only what follows it.
    while block := stream.read1(1 << 18):
        if (total := total + len(block)) > MAX_BYTES and layers:
            raise OSError(0, f"unpacks to more than {MAX_BYTES >> 20} MiB; unpack it first")
        yield block


def _tar(stream: Any) -> Iterator[tuple[str, Opener]]:
    def opened(member: tarfile.TarInfo) -> Any:
        if not member.isfile():
            raise Skip("a link or a special file in an archive")
        return archive.extractfile(member)

    with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
        yield from ((each.name, partial(opened, each)) for each in archive if not each.isdir())


def _zip(stream: Any) -> Iterator[tuple[str, Opener]]:
    with zipfile.ZipFile(stream) as archive:
        files = (each for each in archive.infolist() if not each.is_dir())
        yield from ((each.filename, partial(archive.open, each)) for each in files)


def _mail(stream: io.BytesIO) -> Iterator[tuple[str, Opener]]:
    parts = list(email.message_from_binary_file(stream).walk())
    has_text = any(each.get_content_type() == "text/plain" for each in parts)
    for number, part in enumerate(parts):
        repeats_text = has_text and part.get_content_type() == "text/html"
        if isinstance(body := part.get_payload(decode=True), bytes) and not repeats_text:
            name = part.get_filename() or f"part{number}"
            yield name, partial(io.BufferedReader, io.BytesIO(body))


def _held(stream: Any) -> io.BytesIO:
    if len(whole := stream.read(MAX_HELD + 1)) > MAX_HELD:
        raise Skip(f"a mail or an inner zip file of over {MAX_HELD >> 20} MiB; unpack it first")
    return io.BytesIO(whole)
