"""Reads the files that users hand over, and words what is wrong with one in a single line."""

import difflib
import io
import json
import tomllib
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from crosswind.model.errors import UsageError

#: Of a file that a user types, and of one that a run writes.
MAX_TYPED_BYTES = 4 << 20
MAX_RECORD_BYTES = 256 << 20
MAX_DEPTH = 32
MAX_NUMBER = 1 << 63
_MAX_DOTS = 5000

_TOO_DEEP = f"nested past the limit of {MAX_DEPTH} levels; check that it is the right file"
_TOO_LARGE = "has a number that is not finite, or is past the limit of 64 bits; correct it"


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


def printable(text: str) -> str:
    """The bytes of a name that is not UTF-8 become escapes, which any file or pipe can carry."""
    return text.encode(errors="backslashreplace").decode()


def read_bytes(path: Path, limit: int = MAX_TYPED_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}; check the path") from None
    if len(content) > limit:
        raise UsageError(f"{path}: past the limit of {limit >> 20} MiB; check the path")
    return content


def read_text(path: Path, limit: int = MAX_TYPED_BYTES) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, limit)), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def parse(text: str, loads: Callable[[str], Any], origin: object, language: str) -> Any:
    """TOML or JSON, within the limits on nesting and on numbers."""
    try:
        data = loads(text)
    except RecursionError:
        raise UsageError(f"{origin}: {_TOO_DEEP}") from None
    except (tomllib.TOMLDecodeError, json.JSONDecodeError) as error:
        raise UsageError(f"{origin}: not valid {language}: {error}") from None
    except ValueError:
        # Python refuses to convert thousands of digits.
        raise UsageError(f"{origin}: {_TOO_LARGE}") from None
    level = [data]
    for _ in range(MAX_DEPTH):
        if not all(abs(each) <= MAX_NUMBER for each in level if isinstance(each, int | float)):
            raise UsageError(f"{origin}: {_TOO_LARGE}")
        if not (level := [inner for each in level for inner in _contents(each)]):
            return data
    raise UsageError(f"{origin}: {_TOO_DEEP}")


def _contents(value: object) -> Iterable[object]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    # The time that tomllib takes over a dotted key grows with the square of its parts.
    if any(line.count(".") > _MAX_DOTS for line in text.split("\n")):
        raise UsageError(f"{path}: a line is past the limit of {_MAX_DOTS} dots; break it up")
    return dict(parse(text, tomllib.loads, path, "TOML"))


def load(path: Path, model: type[M]) -> M:
    return validate(read_toml(path), model, origin=str(path))


def validate(data: Mapping[str, Any], model: type[M], *, origin: str) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the news.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key, problem = _explain(first, model)
        raise UsageError(f"{origin}: {key[:200]}: {problem[:2000]}") from None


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
