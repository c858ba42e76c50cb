"""The catalogue: what HTCondor must do, one row per requirement."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator

from crosswind.model import files
from crosswind.model.errors import UsageError
from crosswind.model.files import Document, Table

Profile = Literal["smoke", "release", "nightly"]
Kind = Literal["contract", "observed"]


def _identifier(text: str) -> str:
    if not re.fullmatch(r"[A-Z][A-Z0-9]*-[A-Z0-9]+", text):
        raise ValueError("write an id as an area and a number, such as SITE-01")
    return text


RequirementId = Annotated[str, AfterValidator(_identifier)]


class Requirement(Table):
    text: str
    source: str
    kind: Kind = "contract"
    #: The quickest profile that has this row. Each profile includes the quicker ones.
    profile: Profile = "release"
    #: Whether the platform matters so little that only the nightly profile tries more than one.
    one_platform: bool = False
    #: Why no test covers this row.
    left_out: str = ""

    def in_profile(self, profile: Profile) -> bool:
        order = ("smoke", "release", "nightly")
        return order.index(self.profile) <= order.index(profile)


class RequirementsFile(Document):
    requirements: dict[RequirementId, Requirement]


Catalogue = Mapping[str, Requirement]


def load_catalogue(paths: Iterable[Path]) -> Catalogue:
    catalogue: dict[str, Requirement] = {}
    for path in paths:
        rows = files.load(path, RequirementsFile).requirements
        if twice := catalogue.keys() & rows.keys():
            raise UsageError(f"{path}: requirements.{min(twice)}: already defined; pick a new id")
        catalogue.update(rows)
    return catalogue
