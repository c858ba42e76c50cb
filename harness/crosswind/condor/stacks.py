"""Turns cores and raw addresses into functions, files and lines, with gdb and binutils.

Those run on this machine. They read copies of the host's own files, so that they see what really
ran, whatever the runtime and whatever `--replace` changed.
"""

import contextlib
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from crosswind.builds.build import Build
from crosswind.model.errors import HarnessError
from crosswind.runtimes.host import Host
from crosswind.system import programs
from crosswind.waiting.waits import ticks

_DEADLINE = 300
#: A daemon that crashes at every start leaves hundreds of crashes, and each takes gdb seconds.
_MAX_CRASHES = 8
_GDB = ("gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-iex", "set auto-load off")
#: The arguments of HTCondor's functions include keys, and those of the C++ library fill pages.
_BACKTRACE = ("-ex", "set print frame-arguments none", "-ex", "echo stack:\\n", "-ex", "bt 100")
_RAW_FRAME = re.compile(r"0x[0-9a-f]+ +\((/[^()\s]+)\+(0x[0-9a-f]+)\)(?: \(BuildId: \w+\))?")

#: By build, file and offset. A mistake that UBSan finds in one lab it usually finds in many.
_places: dict[tuple[Build, str, str], str] = {}


class Stacks:
    def __init__(self, host: Host, build: Build, log_folder: str) -> None:
        self._host = host
        self._build = build
        self._log_folder = log_folder
        self._backtraces: dict[int, str] = {}

    def cores(self) -> list[str]:
        """The paths of those that daemons left beside their logs."""
        names = self._host.list_folder(self._log_folder)
        return [f"{self._log_folder}/{name}" for name in names if re.match(r"core\b", name)]

    def of_process(self, pid: int) -> str:
        """The backtrace of a process that crashed. Empty without its core, or without gdb."""
        if pid not in self._backtraces and len(self._backtraces) < _MAX_CRASHES:
            # The log has the crash before the kernel has written the core.
            any(pid not in (p.pid for p in self._host.processes()) for _ in ticks(10))
            for path in self.cores():
                with contextlib.suppress(HarnessError, OSError):
                    self.of_core(path)
        return self._backtraces.setdefault(pid, "")

    def of_core(self, path: str) -> str:
        """What Windows leaves under that name is a backtrace already."""
        content = self._host.read(path)
        if not content.startswith(b"\x7fELF"):
            return content.decode(errors="replace")
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            (core := root / "core").write_bytes(content)
            said = _output(*_GDB, "-ex", "info auxv", "-core", str(core))
            if not (found := re.search(r'(?s)\[New LWP (\d+)\].*AT_EXECFN[^"]*"(/.+?)"', said)):
                raise HarnessError("gdb cannot read the core")
            pid, program = int(found[1]), found[2]
            if not self._backtraces.get(pid):
                self._backtraces[pid] = self._unwind(root, core, program)
            return self._backtraces[pid]

    def _unwind(self, root: Path, core: Path, program: str) -> str:
        linked = self._host.run([program], env={"LD_TRACE_LOADED_OBJECTS": "1"}).stdout
        for library in re.findall(r"(/\S+) \(0x", linked):
            self._copy(library, root)
        symbols = f"set debug-file-directory {self._build.root}/usr/lib/debug"
        places = ("-iex", f"set sysroot {root}", "-iex", symbols)
        said = _output(*_GDB, *places, *_BACKTRACE, str(self._copy(program, root)), str(core))
        frames = said.partition("stack:\n")[2].replace(str(root), "")
        return re.sub(r"0x[0-9a-f]+ in ", "", frames).strip()

    def symbolised(self, text: str) -> str:
        """A sanitizer's words, with names for the frames. Without addr2line they stay raw."""
        frames = dict.fromkeys(_RAW_FRAME.findall(text))
        new = [frame for frame in frames if (self._build, *frame) not in _places]
        for file in dict.fromkeys(file for file, _ in new):
            with contextlib.suppress(HarnessError, OSError):
                self._look_up(file, [offset for each, offset in new if each == file])
        return _RAW_FRAME.sub(lambda at: _places.get((self._build, at[1], at[2]), at[0]), text)

    def _look_up(self, file: str, offsets: Sequence[str]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            copy = self._copy(file, Path(folder))
            said = _output("addr2line", "-Cfps", "-e", str(copy), *offsets)
        for offset, place in zip(offsets, said.splitlines(), strict=False):
            known = re.sub(r" \(discriminator \d+\)| (at )?\S*:[?0]$", "", place)
            raw = "" if " at " in known else f" ({file}+{offset})"
            _places[self._build, file, offset] = known + raw

    def _copy(self, path: str, root: Path) -> Path:
        copy = Path(f"{root}/{path}")
        if not copy.resolve().is_relative_to(root.resolve()):
            raise HarnessError(f"{self._host.name}: {path} is outside the host's root")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(self._host.read(path))
        return copy


def _output(*argv: str) -> str:
    try:
        return programs.run(argv, deadline=_DEADLINE).text
    except programs.Late:
        raise HarnessError(f"{argv[0]} did not finish in {_DEADLINE} s") from None
