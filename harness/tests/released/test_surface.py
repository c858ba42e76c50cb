"""A program written against a release keeps working. Each release's names are in `data/`."""

import json
from pathlib import Path

import pytest

from crosswind import testing
from crosswind.model.results import EXIT_STATUS, EXIT_USAGE

from . import surface

PIN = json.loads((Path(__file__).parent / "data" / "a0803a3" / "surface.json").read_text())


def parted(parameters):
    cut = parameters.index("*") if "*" in parameters else len(parameters)
    return parameters[:cut], parameters[cut + 1 :]


def still_callable(released, now):
    """Parameters may be added at the end or as keywords, if they have defaults."""
    (positional, keywords), (positional_now, _) = parted(released), parted(now)
    in_order = [each for each in positional if not each.startswith("**")]
    added = [each for each in now if each not in released and not each.startswith("*")]
    return (
        positional_now[: len(in_order)] == in_order
        and set(positional + keywords) <= set(now)
        and all("=" in each for each in added)
    )


@pytest.mark.parametrize("name", PIN["testing"])
def test_testing_has_each_released_name(name):
    assert name in testing.__all__
    released, now = PIN["testing"][name], surface.exported(name)
    if released and released[0] == "*" and name[0].isupper():
        assert set(released) <= set(now)
    elif released is not None:
        assert still_callable(released, now), now


@pytest.mark.parametrize("name", PIN["classes"])
def test_what_fixtures_hand_out_keeps_its_methods(name):
    now = surface.members(getattr(testing, name))
    broken = {
        member: now.get(member, "gone")
        for member, released in PIN["classes"][name].items()
        if member not in now or (released is not None and not still_callable(released, now[member]))
    }
    assert broken == {}


@pytest.mark.parametrize("name", PIN["commands"])
def test_commands_keep_their_options(name):
    assert set(PIN["commands"][name]) <= set(surface.flags(name))


def test_the_documented_plugin_keeps_its_options_markers_and_fixtures():
    assert set(PIN["pytest"]) <= set(surface.pytest_flags())
    assert set(PIN["markers"]) <= set(surface.markers())
    assert set(PIN["fixtures"]) <= set(surface.fixtures())


def test_exit_statuses_keep_their_numbers():
    assert (EXIT_STATUS, EXIT_USAGE) == ({"pass": 0, "fail": 1, "incomplete": 3}, 2)
