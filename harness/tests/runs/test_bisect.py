"""`crosswind bisect`, and the search behind it."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosswind.run.bisecting import suspects

from ..commands import command
from .small import write_files
from .test_bad_input import complaint

WORDS = {"p": "pass", "f": "fail", "?": "incomplete"}


@pytest.mark.parametrize(
    ("row", "found"),
    [
        ("ppff", [2]),
        ("ffp", [2]),
        ("ppp", []),
        ("pfp", [1]),
        ("p?pf", [3]),
        ("pp??f", [2, 3, 4]),
        ("p?p", [1]),
        ("?pf", [0]),
    ],
)
def test_suspects(row, found):
    assert suspects(len(row), lambda place: WORDS[row[place]]) == found


@settings(derandomize=True, database=None)
@given(st.integers(1, 200), st.integers(1, 200))
def test_one_change_is_found_by_halving(good, bad):
    asked = []

    def verdict_of(place):
        asked.append(place)
        return "pass" if place < good else "fail"

    assert suspects(good + bad, verdict_of) == [good]
    assert len(set(asked)) == len(asked) <= 2 + math.ceil(math.log2(good + bad))


def test_command_names_the_first_build_that_differs(tmp_path):
    write_files(tmp_path, test_own="def test_old(lab): assert lab.builds()[0].version < '24'")
    builds = ("debian:trixie", "debian:trixie", "debian:forky")

    ran = command(tmp_path, "crosswind", "bisect", *builds, "test_own.py", "-n0", "--out", "out")

    assert ran.status == 0
    assert "The first build whose verdict differs is debian:forky." in ran.stdout
    assert sorted(each.parent.name for each in ran.out.glob("*/results.json")) == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [("debian:trixie -k ADS-01", "two or more builds"), ("debian:trixie debian:frky", "forky")],
)
def test_mistake_stops_it_before_any_run(capsys, arguments, said):
    assert said in complaint(capsys, "bisect", *arguments.split())
