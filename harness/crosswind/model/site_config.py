"""What `--config` and `--set` hand over. Only HTCondor reads it: see `condor/site_reading.py`."""

import hashlib
import os
import re
import typing
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from crosswind.model import files
from crosswind.model.encoding import decode
from crosswind.model.errors import UsageError
from crosswind.model.topology import Role

MAX_BYTES = 1 << 20
MAX_FILES = 500

ROLES: tuple[Role, ...] = typing.get_args(Role)
ROOT_FILE = "condor_config"

_SAVED_AS = ("utf_8", "utf_16", "cp1252")


@dataclass(frozen=True, eq=False)
class Layer:
    #: A "tree" is a whole /etc/condor, and a "folder" is one such as config.d.
    kind: Literal["file", "folder", "tree"]
    #: None for every host.
    role: str | None
    folder: Path
    #: The text of each file, by its path within `folder`.
    texts: Mapping[str, str]


@dataclass(frozen=True)
class SiteConfig:
    layers: tuple[Layer, ...] = ()

    def layers_for(self, roles: Iterable[str]) -> tuple[Layer, ...]:
        wanted = {None, *roles}
        return tuple(layer for layer in self.layers if layer.role in wanted)

    @property
    def sha256(self) -> str:
        """Of the files, wherever they were and whatever their comments. Empty with none."""
        content = [
            (layer.role, "".join(f"{line}\n" for line in re.findall(r"(?m)^\s*([^#\s].*)", text)))
            for layer in self.layers
            for text in layer.texts.values()
        ]
        return hashlib.sha256(repr(content).encode()).hexdigest() if content else ""


def load_site_config(options: Sequence[str], knobs: Sequence[str] = ()) -> SiteConfig:
    """`options` are those of `--config`, and `knobs` those of `--set`. Later ones win."""
    return SiteConfig((*map(_files_layer, options), *map(_knob_layer, knobs)))


def _role(option: str, word: str | None) -> str | None:
    if word and word.lower() not in ROLES:
        raise UsageError(f"{option}: unknown role {word!r}; {files.suggest(word, ROLES)}")
    return word and word.lower()


def _knob_layer(option: str) -> Layer:
    if not (given := re.fullmatch(r"(?:([\w-]+):)?\s*([\w.]+)\s*=(.*)", option)):
        raise UsageError("--set: write [ROLE:]KNOB=VALUE, on one line")
    texts = {f"--set {given[2]}": f"{given[2]} = {given[3].strip()}\n"}
    return Layer("file", _role("--set", given[1]), Path(), texts)


def _files_layer(option: str) -> Layer:
    prefixed = re.fullmatch(r"([\w-]+)=(.*)", option)
    role, name = (_role("--config", prefixed[1]), prefixed[2]) if prefixed else (None, option)
    if not name:
        raise UsageError("--config: no file is named; write --config [ROLE=]FILE")
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - pathlib raises on an unknown user
    root = path if path.name == ROOT_FILE else path / ROOT_FILE
    if root.is_file():
        # Its other files may be keys, so they are read only if the configuration asks for them.
        texts = {f"config.d/{n}": text for n, text in read_folder(root.parent / "config.d").items()}
        return Layer("tree", role, root.parent, {ROOT_FILE: read_file(root), **texts})
    if not path.is_dir():
        return Layer("file", role, path.parent, {path.name: read_file(path)})
    if texts := read_folder(path):
        return Layer("folder", role, path, texts)
    raise UsageError(f"{path}: the folder has no configuration files; check the path")


def read_file(path: Path) -> str:
    """As it would have been saved on Linux, in UTF-8."""
    text = decode(files.read_bytes(path, MAX_BYTES), _SAVED_AS)
    if "\0" in text:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8")
    return re.sub(r"\r\n?", "\n", text)


def read_folder(folder: Path) -> dict[str, str]:
    found = sorted(islice(filter(Path.is_file, folder.glob("[!.]*")), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise UsageError(f"{folder}: past the limit of {MAX_FILES} files; check the path")
    return {path.name: read_file(path) for path in found}
