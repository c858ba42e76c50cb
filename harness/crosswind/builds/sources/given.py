"""One `SOURCE` of the command line, as each kind of source is shown it."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crosswind.builds.formats.paths import first_block, typed_path


@dataclass(frozen=True)
class Given:
    text: str
    #: The Debian suite that `--base` names.
    base: str | None = None

    @cached_property
    def path(self) -> Path:
        return typed_path("--build", self.text)

    @property
    def exists(self) -> bool:
        return bool(self.text) and os.path.lexists(self.path)

    @property
    def is_folder(self) -> bool:
        return self.exists and self.path.is_dir()

    @cached_property
    def head(self) -> bytes:
        """A file's first bytes, by which its kind is known. Empty for anything else."""
        return first_block(self.text, self.path) if self.exists and not self.is_folder else b""

    @cached_property
    def entries(self) -> list[Path]:
        """What a folder holds. Empty for anything else."""
        return sorted(self.path.iterdir()) if self.is_folder else []
