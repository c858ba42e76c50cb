"""`knockouts.json`: every experiment so far, from which a search resumes, and what they come to."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import Field

from crosswind.knockout.search import Experiment, Standing
from crosswind.model import files
from crosswind.model.functions import Function
from crosswind.model.results import BuildRecord, Record, Verdict
from crosswind.report.reach import Share
from crosswind.report.wording import counted

KNOCKOUTS_FILE = "knockouts.json"


class ExperimentRecord(Record):
    test: str
    functions: list[Function]
    verdict: Verdict
    message: str = ""

    @property
    def experiment(self) -> Experiment:
        return Experiment(self.test, frozenset(self.functions))


class KnockoutRecord(Record):
    program: str
    name: str
    outcome: Standing
    #: How many tests call it.
    reached_by: int
    caught_by: str = ""


class Knockouts(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    build: BuildRecord
    seed: int
    knockouts: list[KnockoutRecord] = []
    experiments: list[ExperimentRecord] = []

    def save(self, folder: Path) -> None:
        """Replaces the file in one step, so that a killed search leaves a whole one."""
        draft = folder / f".{KNOCKOUTS_FILE}.new"
        draft.write_text(self.model_dump_json(by_alias=True), encoding="utf-8")
        draft.replace(folder / KNOCKOUTS_FILE)


def load_knockouts(folder: Path) -> Knockouts | None:
    if not (path := folder / KNOCKOUTS_FILE).exists():
        return None
    data = files.parse(files.read_text(path, files.MAX_RECORD_BYTES), json.loads, path, "JSON")
    return files.validate(data, Knockouts, origin=str(path))


def line(each: KnockoutRecord) -> str:
    detail = f"by {each.caught_by}" if each.caught_by else ""
    detail = counted(each.reached_by, "test") if each.outcome == "survived" else detail
    return f"{each.outcome:<11}  {each.program}:{each.name}  {detail}".rstrip()


def summary(record: Knockouts) -> Iterator[str]:
    yield from map(line, sorted(record.knockouts, key=lambda k: (k.outcome, k.program, k.name)))
    number = Counter(each.outcome for each in record.knockouts)
    judged = Share(number["caught"], number["caught"] + number["survived"])
    rest = [f"; {number[each]} {each}" for each in ("not reached", "undecided") if number[each]]
    yield ""
    yield f"The suites caught {judged} of the knockouts{''.join(rest)}."
