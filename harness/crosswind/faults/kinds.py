"""Classes that a plan names by their `kind`, and builds from the keys of a table.

Faults, workloads and invariants are such classes, whether they are Crosswind's or a user's.
"""

import dataclasses
import functools
import typing
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Self, dataclass_transform

from pydantic import Field, GetPydanticSchema, create_model
from pydantic_core import core_schema

from crosswind.condor.node import Node
from crosswind.model.errors import UsageError
from crosswind.model.files import Table, suggest


class UnknownKind(ValueError):
    """No class that has been imported has this kind."""


class _HostName(str):
    """Stands for a `Node` until there is a lab to find it in."""


_BY_NAME = core_schema.no_info_after_validator_function(_HostName, core_schema.str_schema())
#: A host, which a plan gives by its name. A field of the plain type `Node` is read in this way too.
Named = Annotated[Node, GetPydanticSchema(lambda *_: _BY_NAME)]
#: Marks a field that a plan cannot set.
TESTS_ONLY = object()


@dataclass_transform(eq_default=False, field_specifiers=(dataclasses.field,))
class Kind:
    """Every subclass is a dataclass, and one that sets `kind` can be named in a plan."""

    kind: ClassVar[str]
    #: What its family is called, and the family's classes by their kinds.
    noun: ClassVar[str]
    kinds: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, eq=False, repr=False)
        if "kind" in vars(cls):
            # The same class comes again when its file is imported a second time.
            taken = cls.kinds.get(cls.kind, cls)
            if _origin(taken) != _origin(cls):
                raise UsageError(
                    f"{_origin(cls)}: the {cls.noun} {cls.kind!r} is already {_origin(taken)}; "
                    "choose another kind"
                )
            cls.kinds[cls.kind] = cls

    @classmethod
    def named(cls, kind: str) -> type[Self]:
        if kind not in cls.kinds:
            raise UnknownKind(
                f"unknown {cls.noun} {kind!r}; if it is your own, import its file or give it to "
                f"`crosswind replay --load FILE`; otherwise {suggest(kind, cls.kinds)}"
            )
        return typing.cast("type[Self]", cls.kinds[kind])

    @classmethod
    def plan_keys(cls) -> list[str]:
        fields = cls._model().model_fields.items()
        aliases = [field.validation_alias or name for name, field in fields]
        return [str(key) for alias in aliases for key in getattr(alias, "choices", [alias])]

    @classmethod
    def from_table(cls, keys: Mapping[str, Any], find: Callable[[str], Any]) -> Self:
        """`find` gives the host of a name. Raises `ValueError` for a key that does not fit."""

        def with_hosts(value: Any) -> Any:
            if isinstance(value, list):
                return [with_hosts(each) for each in value]
            return find(str(value)) if isinstance(value, _HostName) else value

        table = cls._model().model_validate(keys)
        return cls(**{name: with_hosts(getattr(table, name)) for name in table.model_fields_set})

    @classmethod
    @functools.cache
    def _model(cls) -> type[Table]:
        """The model that checks a plan's keys. A test's own arguments are not checked by it."""
        hints = typing.get_type_hints(cls, include_extras=True)
        fields: dict[str, Any] = {}
        for field in dataclasses.fields(typing.cast("Any", cls)):
            hint = Named if hints[field.name] is Node else hints[field.name]
            required = field.default is field.default_factory is dataclasses.MISSING
            if field.init and TESTS_ONLY not in getattr(hint, "__metadata__", ()):
                fields[field.name] = (hint, Field() if required else None)
        return create_model(cls.__name__, __base__=Table, **fields)


def _origin(kind: type) -> str:
    return f"{kind.__module__.rpartition('.')[2]}.{kind.__qualname__}"
