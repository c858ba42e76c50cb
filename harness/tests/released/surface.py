"""Describes what users' programs can name. `python -m` on this module prints a release's pin."""

import inspect
import json
import re
import sys
from pathlib import Path

from pydantic import BaseModel

from crosswind import testing

from ..commands import command

TOP = Path(__file__).parents[3]
COMMANDS = "setup doctor run sweep chaos replay up shell compare diagnose report merge clean"


def parameters(function):
    """`name`, `name=default`, `*rest` or `**more`, with a bare `*` before keyword-only ones."""
    signature = inspect.signature(function)
    plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    words = [str(each) for each in plain]
    if keywords := [n for n, each in enumerate(plain) if each.kind is each.KEYWORD_ONLY]:
        words.insert(keywords[0], "*")
    return words


def members(kind):
    """The public methods of a class with their parameters, and its properties."""
    found = {name: getattr(kind, name) for name in dir(kind) if not name.startswith("_")}
    return {name: parameters(it)[1:] if callable(it) else None for name, it in found.items()}


def exported(name):
    it = getattr(testing, name)
    if inspect.isfunction(it):
        return parameters(it)
    if isinstance(it, type) and issubclass(it, BaseModel):
        return ["*", *(key for key in inspect.signature(it).parameters if key != "data")]
    return None


def options(text):
    return sorted(set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", text)))


def flags(name):
    return options(command(TOP, "crosswind", name, "--help").stdout)


def pytest_says(*arguments):
    return command(TOP, "pytest", "-p", "crosswind.plugin.hooks", *arguments).stdout


def pytest_flags():
    return options(pytest_says("--help").partition("(Crosswind):")[2].partition("\n\n")[0])


def markers():
    return sorted(set(re.findall(r"@pytest\.mark\.(\w+)", pytest_says("--markers"))))


def fixtures():
    listed = pytest_says("--fixtures", "-v", "examples/own-suite")
    return sorted(re.findall(r"(?m)^([a-z]\w+) -- \S*crosswind/", listed))


if __name__ == "__main__":
    handles = [name for name in testing.__all__ if name[0].isupper() and not name.isupper()]
    pin = {
        "testing": {name: exported(name) for name in testing.__all__},
        "classes": {
            name: members(kind)
            for name in handles
            if isinstance(kind := getattr(testing, name), type)
            and not issubclass(kind, BaseModel | int)
        },
        "commands": {name: flags(name) for name in COMMANDS.split()},
        "pytest": pytest_flags(),
        "markers": markers(),
        "fixtures": fixtures(),
    }
    json.dump(pin, sys.stdout, indent=1)
