"""Paths, command lines, permissions and output, between Crosswind's forms and Windows' own."""

import ntpath
import re
import subprocess
from collections.abc import Sequence
from pathlib import PureWindowsPath

from crosswind.model.encoding import decode
from crosswind.model.errors import HarnessError

_FULL_PATH = re.compile(r"[A-Za-z]:[/\\]")


def native(path: str) -> str:
    return path.replace("/", "\\")


def long_path(path: str) -> str:
    """The form that may pass 260 characters. Windows does not tidy it, so that is done here."""
    if not _FULL_PATH.match(path):
        raise HarnessError(f"{path!r} is not a full Windows path")
    return f"\\\\?\\{ntpath.normpath(path)}"


def is_plain(path: str) -> bool:
    return bool(re.fullmatch(r"[\w:\\.~-]+", path, re.ASCII))


def is_inside(path: str, folder: str) -> bool:
    return PureWindowsPath(ntpath.normpath(path.removeprefix("\\\\?\\"))).is_relative_to(folder)


def command_line(argv: Sequence[str]) -> str:
    """A line that gives the program exactly these arguments."""
    program, *arguments = argv
    if not program.lower().endswith((".bat", ".cmd")):
        return subprocess.list2cmdline([native(program), *arguments])
    # cmd.exe reads a script's arguments by rules of its own, which have no escape for these.
    if any(re.search(r'["%\r\n]', word) for word in argv):
        raise HarnessError(f'{program}: a batch file cannot be given ", % or a line break')
    words = [word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"' for word in arguments]
    script = " ".join([f'"{native(program)}"', *words])
    return f'cmd.exe /d /s /c "{script}"'


def permissions(mode: int, *, folder: bool) -> str:
    """SDDL for the "other" digit of a POSIX mode. Nothing is inherited from above.

    A folder made in C:\\ would inherit write access for every user, and the service runs what is
    in it as Local System.
    """
    handed_down = "OICI" if folder else ""
    users = "0x1301bf" if mode & 0o002 else "0x1200a9" if mode & 0o004 else None
    rights = {"SY": "FA", "BA": "FA", "BU": users}
    return "D:P" + "".join(f"(A;{handed_down};{r};;;{who})" for who, r in rights.items() if r)


def decode_output(output: bytes, code_page: int) -> str:
    """HTCondor passes UTF-8 through; Windows' tools write the console's code page, or UTF-16."""
    return decode(output, ("utf_8", "utf_16", f"cp{code_page}")).replace("\r\n", "\n")
