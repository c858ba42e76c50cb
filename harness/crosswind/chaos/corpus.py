"""The plans that reached something first, kept in a folder from one search to the next."""

import json
import secrets
from collections import Counter
from pathlib import Path
from random import Random
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, TypeAdapter

from crosswind.chaos.plan import Plan
from crosswind.chaos.sweep import Step
from crosswind.model import files
from crosswind.model.errors import UsageError
from crosswind.model.files import Document

_SUFFIX = ".plan.json"


class Entry(Document):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    #: Without the faults that missed.
    plan: Plan
    #: Its transitions, and under `--reach` its functions.
    reached: list[str]
    #: The connections that the tap saw, at which later plans aim.
    steps: Annotated[list[Step], BeforeValidator(TypeAdapter(list[Step]).validate_python)]


class Corpus:
    """Several searches may share one folder, since an entry is written once and never changed."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"--corpus: {folder} is not a folder; give one, or a new name")
        self.folder = folder
        self._entries: dict[Path, Entry] = {}
        self.entries()

    def entries(self) -> list[Entry]:
        for path in sorted({*self.folder.glob(f"*{_SUFFIX}")} - self._entries.keys()):
            data = files.parse(files.read_text(path), json.loads, path, "JSON")
            self._entries[path] = files.validate(data, Entry, origin=str(path))
        return list(self._entries.values())

    def counts(self) -> Counter[str]:
        """How many plans reached each thing."""
        return Counter(each for entry in self.entries() for each in entry.reached)

    def draw(self, random: Random) -> Entry | None:
        """A plan is drawn the more often, the more it reached that few others did."""
        if not (entries := self.entries()):
            return None
        counts = self.counts()
        weights = [1 + sum(1 / counts[each] for each in entry.reached) for entry in entries]
        return random.choices(entries, weights)[0]

    def offer(self, entry: Entry) -> set[str]:
        """Keeps the entry if it reached something new, and returns what that was."""
        if new := set(entry.reached) - self.counts().keys():
            self.folder.mkdir(parents=True, exist_ok=True)
            draft = self.folder / secrets.token_hex(6)
            fields = {"schema": 1, **entry.model_dump(mode="json", exclude_defaults=True)}
            draft.write_text(json.dumps(fields), encoding="utf-8")
            draft.replace(draft.with_suffix(_SUFFIX))
        return new
