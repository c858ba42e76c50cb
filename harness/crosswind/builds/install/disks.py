"""A build's root as the disks of a VM."""

from dataclasses import dataclass
from pathlib import Path

from crosswind.builds.build import Build, Progress
from crosswind.system import programs, rootless
from crosswind.system.cache import Cache, digest

ROOT_LABEL, HOME_LABEL = "crosswind-root", "crosswind-home"
#: A snapshot remembers the size of each disk, so every build gets the same. The files are sparse.
_DISK_SIZES = {ROOT_LABEL: "8G", HOME_LABEL: "256M"}


@dataclass(frozen=True)
class BuildDisks:
    root: Path
    #: Empty. It holds HTCondor's logs and spool, and can be filled without harm to the root.
    home: Path


def prepare_disks(build: Build, cache: Cache, progress: Progress) -> BuildDisks:
    def make(folder: Path) -> dict[str, str]:
        progress(f"{build.source} {build.platform}: making a VM's disk")
        for label, content in ((ROOT_LABEL, ["-d", str(build.root)]), (HOME_LABEL, [])):
            # Newer features than these would keep an older guest from mounting the disk.
            features = "none,has_journal,extent,dir_index,filetype,sparse_super,large_file,ext_attr"
            mke2fs = [programs.require("mke2fs", "e2fsprogs"), "-q", "-t", "ext4", "-O", features]
            layout = ["-m", "0", "-b", "4096", "-L", label, *content]
            # The user's own files are root's to the user's stand-in, and so on the disk.
            argv = [*rootless.nsenter(), *mke2fs, *layout, str(folder / label), _DISK_SIZES[label]]
            programs.run_to_completion(argv, "making a VM's disk")
        return {"root": str(build.root)}

    entry = cache.get(
        f"disks-{digest(str(build.root), *_DISK_SIZES.values())[:16]}",
        make,
        needs=list(_DISK_SIZES),
        on_wait=lambda: progress(
            f"{build.source} {build.platform}: another process makes its disk"
        ),
    )
    return BuildDisks(entry.folder / ROOT_LABEL, entry.folder / HOME_LABEL)
