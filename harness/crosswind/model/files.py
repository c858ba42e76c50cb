"""Reads the TOML files that users write, and words what is wrong with one in a single line."""

import difflib
import tomllib
import typing
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from crosswind.model.errors import UsageError


class Table(BaseModel):
    """A TOML table in which unknown keys are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Document(Table):
    """A whole file. Every format carries its version."""

    schema_version: Literal[1] = Field(alias="schema")


class BadKey(ValueError):
    """Raised by a validator that knows which key below its own table is at fault."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


M = TypeVar("M", bound=BaseModel)


def suggest(word: object, choices: Iterable[str]) -> str:
    """The fix for a word that is not among `choices`."""
    known = list(choices)
    folded = {choice.lower(): choice for choice in known}
    if close := difflib.get_close_matches(str(word).lower(), folded, n=1, cutoff=0.7):
        return f"did you mean {folded[close[0]]!r}?"
    return f"use one of: {', '.join(known)}" if known else "there is none to choose from"


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None


def load(path: Path, model: type[M]) -> M:
    return validate(read_toml(path), model, origin=str(path))


def validate(data: Mapping[str, Any], model: type[M], *, origin: str) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the news.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key, problem = _explain(first, model)
        raise UsageError(f"{origin}: {key}: {problem}") from None


def _explain(error: Mapping[str, Any], model: type[BaseModel]) -> tuple[str, str]:
    location = [part for part in error["loc"] if part != "[key]"]
    key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in location).lstrip(".")
    context, value = error.get("ctx", {}), error["input"]
    if key == "schema" and error["type"] == "missing":
        return key, "missing; put `schema = 1` on the first line"
    if key == "schema" and error["type"] != "extra_forbidden":
        return key, f"this Crosswind reads schema {context.get('expected', 1)}, not {value!r}"
    match error["type"]:
        case "extra_forbidden":
            return key, f"unknown key; {suggest(location[-1], _keys_at(model, location[:-1]))}"
        case "missing":
            return key, "missing; add it"
        case "literal_error":
            choices = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            return key, f"unknown value {value!r}; {suggest(value, choices)}"
        case "value_error":
            cause = context["error"]
            below = cause.key if isinstance(cause, BadKey) else ""
            return ".".join(filter(None, (key, below))), str(cause)
        case "dict_type" | "model_type":
            return key, f"should be a table, not {value!r}"
    return key, f"{error['msg'].removeprefix('Input ')}, not {value!r}"


def _keys_at(model: Any, location: Sequence[str | int]) -> list[str]:
    for part in location:
        if isinstance(model, type) and issubclass(model, BaseModel):
            fields = model.model_fields.items()
            model = next(f.annotation for name, f in fields if part in (name, f.alias))
        else:
            model = typing.get_args(model)[-1]
        if type(None) in typing.get_args(model):
            model = typing.get_args(model)[0]
    return [field.alias or name for name, field in model.model_fields.items()]
