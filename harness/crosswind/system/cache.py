"""A store of folders named by their content, safe against crashes and concurrent writers.

    store/DIGEST/   a finished entry, never changed; `entry.json` describes it
    refs/RECIPE     the digest that a recipe last produced
    staging/RECIPE/ an entry being made, by whoever holds locks/RECIPE

An entry appears by one rename, so a reader sees all of it or nothing.
"""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import filelock
import platformdirs

from crosswind.model.errors import Unavailable
from crosswind.system.rootless import remove_tree

_DESCRIPTION = "entry.json"
_SEAL = "seal"


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@dataclass(frozen=True)
class Entry:
    folder: Path
    facts: dict[str, str]


#: Fills the folder and returns facts about it, which must identify its content.
Maker = Callable[[Path], dict[str, str]]


class Cache:
    def __init__(self, folder: Path | None = None, *, refresh: bool = False) -> None:
        """With `refresh`, each recipe is followed once more, in case its input has moved."""
        chosen = folder or os.environ.get("CROSSWIND_CACHE")
        self.folder = Path(chosen or platformdirs.user_cache_dir("crosswind")).absolute()
        self._refresh = refresh
        self._made: set[str] = set()

    def subfolder(self, name: str) -> Path:
        try:
            # Roots hold setuid programs, which other users must not reach.
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.folder / name).mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise Unavailable(
                f"cannot use the cache {self.folder}: {error.strerror}; "
                "set CROSSWIND_CACHE to a folder that you can write to"
            ) from None
        return self.folder / name

    def find(self, recipe: str, needs: Sequence[str] = ()) -> Entry | None:
        """The recipe's entry, unless there is none or it has lost one of the files in `needs`."""
        try:
            name = (self.folder / "refs" / recipe).read_text()
        except (OSError, ValueError):
            return None
        return _read_entry(self.folder / "store" / name, needs)

    def get(
        self,
        recipe: str,
        make: Maker,
        *,
        needs: Sequence[str] = (),
        on_wait: Callable[[], None] = lambda: None,
    ) -> Entry:
        stale = self._refresh and recipe not in self._made
        if not stale and (entry := self.find(recipe, needs)):
            return entry
        lock = self._lock(recipe)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            on_wait()
            lock.acquire()
        try:
            if not stale and (entry := self.find(recipe, needs)):
                return entry
            return self._make(recipe, make, needs)
        finally:
            lock.release()

    def remove_abandoned(self) -> list[Path]:
        """Removes what interrupted builds left, and nothing that a live one owns."""
        removed = []
        for staging in sorted(filter(_is_staging, self.folder.glob("staging/*"))):
            try:
                with self._lock(staging.name).acquire(blocking=False):
                    if staging.exists():
                        remove_tree(staging)
                        removed += [] if staging.exists() else [staging]
            except filelock.Timeout:
                continue
        return removed

    def remove(self, prefix: str) -> list[Path]:
        """Removes the entries of the recipes that start so, whether or not a run is using them."""
        removed = []
        for ref in sorted(self.folder.glob(f"refs/{prefix}*")):
            with self._lock(ref.name):
                entry = self.find(ref.name)
                ref.unlink(missing_ok=True)
                if entry:
                    # Without its description, what an interrupted removal leaves is no entry.
                    (entry.folder / _DESCRIPTION).unlink()
                    remove_tree(entry.folder)
                    removed.append(entry.folder)
        return removed

    def _lock(self, recipe: str) -> filelock.BaseFileLock:
        return filelock.FileLock(self.subfolder("locks") / recipe)

    def _make(self, recipe: str, make: Maker, needs: Sequence[str]) -> Entry:
        staging = self.subfolder("staging") / recipe
        remove_tree(staging)
        draft = staging / "entry"
        draft.mkdir(parents=True)
        try:
            facts = make(draft)
            description = json.dumps(facts, sort_keys=True)
            (draft / _DESCRIPTION).write_text(description)
            (draft / _SEAL).write_text(_seal(draft))
            final = self.subfolder("store") / digest(recipe, description)[:24]
            if _read_entry(final, needs) is None:
                if final.exists():
                    final.rename(staging / "damaged")
                draft.rename(final)
            (staging / "ref").write_text(final.name)
            (staging / "ref").replace(self.subfolder("refs") / recipe)
        finally:
            remove_tree(staging)
        self._made.add(recipe)
        return Entry(final, facts)


def _is_staging(path: Path) -> bool:
    """$CROSSWIND_CACHE may name a folder in which the user has a `staging` of their own."""
    return path.is_dir() and {each.name for each in path.glob("*")} <= {"entry", "ref", "damaged"}


def _seal(entry: Path) -> str:
    """The number and size of a root's programs and libraries.

    A root that has lost or cut one would otherwise look like a build that does not work.
    """
    sizes = [
        os.lstat(f"{folder}/{name}").st_size
        for part in ("bin", "sbin", "lib", "libexec")
        for folder, _, names in os.walk(entry / "root/usr" / part)
        for name in names
    ]
    return f"{len(sizes)} {sum(sizes)}"


def _read_entry(folder: Path, needs: Sequence[str]) -> Entry | None:
    try:
        facts = json.loads((folder / _DESCRIPTION).read_text())
        if (folder / _SEAL).exists() and (folder / _SEAL).read_text() != _seal(folder):
            return None
    except (OSError, ValueError):
        return None
    return Entry(folder, facts) if all(os.path.lexists(folder / n) for n in needs) else None
