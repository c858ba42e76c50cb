"""Unpacks HTCondor for Windows from its MSI or its zip, and checks it."""

import itertools
import re
import shutil
import struct
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from crosswind.builds.build import Build, Progress
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.platforms import WINDOWS_X86_64, Platform
from crosswind.system import programs
from crosswind.system.cache import Cache, file_digest

#: Without any of these an execute host cannot run a job, or be asked about it.
PROGRAMS = (
    *("condor_master", "condor_startd", "condor_starter", "condor_procd", "condor_shared_port"),
    *("condor_version", "condor_config_val", "condor_status"),
)

_RECIPE_VERSION = "1"
_INSTALLER = "installer.msi"
_MAX_GIB = 8
_AMD64 = 0x8664
_MACHINES = {0x14C: "32-bit Windows", 0xAA64: "Windows on ARM"}
_VERSION = re.compile(rb"\$CondorVersion: (\d+\.\d+\.\d+) ")


def installer_of(build: Build) -> Path | None:
    """The MSI that a build came from, if it came from one."""
    installer = build.root.with_name(_INSTALLER)
    return installer if installer.exists() else None


@dataclass(frozen=True)
class WindowsArchive:
    """The `root` of its build is what HTCondor calls RELEASE_DIR."""

    text: str
    path: Path
    is_msi: bool

    def __str__(self) -> str:
        return self.text

    def platforms(self) -> list[Platform]:
        return [WINDOWS_X86_64]

    def prepare(self, platform: Platform, cache: Cache, progress: Progress) -> Build:
        sha256 = file_digest(self.path)

        def make(folder: Path) -> dict[str, str]:
            progress(f"{self}: unpacking")
            # The cache discards whatever is left beside the folder.
            unpacked = folder.with_name("unpacked")
            unpacked.mkdir()
            if self.is_msi:
                shutil.copyfile(self.path, folder / _INSTALLER)
                self._unpack_msi(folder / _INSTALLER, unpacked)
            else:
                self._unpack_zip(unpacked)
            self._release_in(unpacked).rename(folder / "root")
            return {"version": self._check(folder / "root/bin")}

        recipe = f"windows-build-{_RECIPE_VERSION}-{sha256[:24]}"
        entry = cache.get(recipe, make, needs=["root/bin/condor_master.exe"])
        root = entry.folder / "root"
        return Build(self.text, platform, entry.facts["version"], sha256, root)

    def _damaged(self, reason: object) -> UsageError:
        return UsageError(f"{self}: truncated or damaged ({reason}); fetch or build it again")

    def _refuse_escape(self, name: str) -> None:
        path = PureWindowsPath(name)
        if path.anchor or ".." in path.parts:
            raise UsageError(f"{self}: the path {name!r} escapes the archive; pack it again")

    def _unpack_msi(self, installer: Path, folder: Path) -> None:
        msiextract = programs.require("msiextract", "msitools")
        names: list[str] = []
        try:
            programs.run_to_completion([msiextract, "--list", str(installer)], "", names.append)
            for name in names:
                self._refuse_escape(name)
            programs.run_to_completion([msiextract, "-C", str(folder), str(installer)], "")
        except HarnessError:
            raise self._damaged("msiextract cannot read it") from None
        # It exits 0 for a file that has lost its tables.
        if not any(folder.iterdir()):
            raise self._damaged("it holds no files")

    def _unpack_zip(self, folder: Path) -> None:
        try:
            with zipfile.ZipFile(self.path) as archive:
                if sum(member.file_size for member in archive.infolist()) > _MAX_GIB << 30:
                    raise UsageError(f"{self}: over {_MAX_GIB} GiB unpacked; pack HTCondor alone")
                for member in archive.infolist():
                    self._refuse_escape(member.filename)
                    # Older Windows tools write backslashes, which the format does not allow.
                    member.filename = member.filename.replace("\\", "/")
                    archive.extract(member, folder)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise self._damaged(error) from None
        except UnicodeDecodeError:
            raise self._damaged("a name in it is not UTF-8") from None
        except (FileExistsError, IsADirectoryError, NotADirectoryError):
            raise self._damaged("one name is both a file and a folder") from None
        except RuntimeError as error:
            reason = "encrypted" if "encrypted" in str(error) else error
            raise UsageError(f"{self}: cannot be read ({reason}); pack it as a plain zip") from None

    def _release_in(self, folder: Path) -> Path:
        masters = sorted(folder.rglob("bin/condor_master.exe"))
        if not masters:
            raise UsageError(
                f"{self}: not HTCondor for Windows: it has no bin\\condor_master.exe; "
                "give the MSI or the zip of a release"
            )
        if len(masters) > 1:
            places = ", ".join(str(m.relative_to(folder).parents[1]) for m in masters)
            raise UsageError(f"{self}: holds several builds ({places}); give one")
        return masters[0].parents[1]

    def _check(self, binaries: Path) -> str:
        """Returns the version that was compiled in."""
        paths = [binaries / f"{name}.exe" for name in PROGRAMS]
        if missing := [path.name for path in paths if not path.is_file()]:
            raise UsageError(f"{self}: has no {', '.join(missing)}; give a complete build")
        for path in paths:
            if (machine := _machine_of(path)) != _AMD64:
                kind = f"for {_MACHINES[machine]}" if machine in _MACHINES else "no Windows program"
                raise UsageError(f"{self}: its {path.name} is {kind}; give an x64 build")
        for path in itertools.chain(sorted(binaries.glob("condor_utils*.dll")), paths):
            if found := _VERSION.search(path.read_bytes()):
                return found[1].decode()
        raise UsageError(f"{self}: none of its programs names a version; give a release build")


def _machine_of(program: Path) -> int | None:
    """From the PE header."""
    with program.open("rb") as stream:
        head = stream.read(4096)
    try:
        signature, machine = struct.unpack_from("<4sH", head, *struct.unpack_from("<I", head, 60))
    except struct.error:
        return None
    return int(machine) if head.startswith(b"MZ") and signature == b"PE\0\0" else None
