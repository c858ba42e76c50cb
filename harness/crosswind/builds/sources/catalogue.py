"""The kinds of source. A new kind is a module with a `recognise` function, and a line here."""

import os
from collections.abc import Callable

from crosswind.builds.build import Source
from crosswind.builds.install.systems import USE_AN_IMAGE
from crosswind.builds.sources import debian, image, packages, releases, windows
from crosswind.builds.sources.given import Given
from crosswind.model.errors import UsageError
from crosswind.model.files import suggest

#: Asked in this order. Each answers None for what is not of its kind.
KINDS: tuple[Callable[[Given], Source | None], ...] = (
    debian.recognise,
    image.recognise,
    windows.recognise,
    releases.recognise,
    packages.recognise,
)

_RPM = b"\xed\xab\xee\xdb"


def recognise(given: Given) -> Source:
    try:
        for kind in KINDS:
            if source := kind(given):
                return source
    except OSError as error:
        raise UsageError(f"{given.text}: {error.strerror}; check the path") from None
    if not given.exists:
        raise UsageError(f"--build: {_why_not_found(given.text)}")
    raise UsageError(f"{given.text}: {_why_no_build(given)}")


def _why_not_found(text: str) -> str:
    if text.startswith(("http://", "https://")):
        return f"{text} is a URL; download it and give the file"
    if "/" in text or "." in text:
        return f"{text}: no such file or folder; check the path"
    fix = suggest(text, [*debian.DEBIAN, "image:NAME", "a file or folder"])
    return f"unknown source {text!r}; {fix}"


def _why_no_build(given: Given) -> str:
    if given.head.startswith(_RPM) or any(e.suffix.lower() == ".rpm" for e in given.entries):
        return f"an RPM cannot be installed on Debian; {USE_AN_IMAGE}"
    if not given.is_folder:
        problem = "neither a Debian package nor a tarball" if given.head else "an empty file"
        return f"{problem}; fetch or build it again"
    names = [e.name for e in given.entries if e.name == "release_dir" or e.match("condor-*.tar*")]
    likely = next(filter(str.isprintable, names), None)
    fix = f"did you mean {given.text.rstrip(os.sep)}/{likely}?" if likely else "check the path"
    return f"has neither .deb files nor sbin/condor_master; {fix}"
