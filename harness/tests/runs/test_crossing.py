"""What the release and nightly profiles add in further variants."""

import itertools
import re
from pathlib import PurePath

import pytest

from crosswind.model import files
from crosswind.model.platforms import LINUX
from crosswind.model.test_ids import usual_id
from crosswind.model.variants import CROSSED, DIMENSIONS, FIELDS, Variant
from crosswind.run.crossing import CROSS_SECTION, cross_section, each_value

from ..commands import command

LISTED = files.read_toml(CROSS_SECTION)["tests"]
WORKING = [
    row
    for row in itertools.product(*CROSSED.values())
    if not Variant(**{FIELDS[value]: value for value in row}).clash
]


def collected(folder, *selection):
    ran = command(folder, "crosswind", "run", "--collect-only", *selection)
    assert ran.status == 0, ran.stdout + ran.stderr
    return {line for line in ran.stdout.splitlines() if line.startswith("suites/")}


def further(ids):
    return {each for each in ids if usual_id(each) != each}


def crossed(variant):
    return [value for name, value in variant if name in CROSSED]


def pairs(rows):
    return {pair for row in rows for pair in itertools.combinations(row, 2)}


def test_no_two_fields_share_a_value_since_an_id_has_only_values():
    values = [value for own in DIMENSIONS.values() for value in own]

    assert len(set(values)) == len(values)


def test_cross_section_covers_every_pair_in_few_runs():
    suites = {PurePath(test).parts[1] for test in LISTED}
    usual = [(s, p, *crossed(Variant())) for s in suites for p in LINUX]
    rows = [
        (PurePath(test).parts[1], each.platform, *crossed(Variant(**each.choices)))
        for test, own in cross_section().items()
        for each in own
    ]

    assert suites >= {"ads", "claim", "activate", "flocking"}
    every = itertools.product(suites, LINUX, *CROSSED.values())
    assert pairs([*usual, *rows]) == pairs(row for row in every if row[2:] in WORKING)
    assert len(rows) <= 50


def test_release_profile_has_the_cross_section_unless_a_variant_is_given(tmp_path):
    listed = {f"{test}[{each}]" for test, own in LISTED.items() for each in own}

    assert further(collected(tmp_path, "--profile=release", *LISTED)) == listed
    assert not further(collected(tmp_path, "--profile=release", "--network=ipv4", *LISTED))


def test_nightly_profile_gives_a_test_every_value(tmp_path):
    ids = collected(tmp_path, "--profile=nightly", "suites/claim/test_reuse.py", "-k", "finishes")

    assert len(further(ids)) == 4
    assert set(re.findall(r"\+(\w+)", " ".join(ids))) == {
        v for each in CROSSED.values() for v in each[1:]
    }


@pytest.mark.parametrize(
    ("own", "limits", "count"),
    [
        ({}, {}, 4),
        ({"security": "ssl"}, {"security": ["ssl"]}, 2),
        ({}, {"network": ["ipv6"], "security": ["idtokens", "ssl"]}, 2),
        ({}, {"security": ["idtokens", "kerberos"]}, 3),
        ({}, {"network": ["ipv4", "dual"], "security": ["idtokens"]}, 1),
        ({"network": "dual"}, {"network": ["dual"], "security": ["idtokens"]}, 0),
    ],
)
def test_each_open_value_is_tried_and_no_other(own, limits, count):
    usual, open_to = Variant(**own), CROSSED | {"timers": ["short"]} | limits
    applies = all(value in open_to[name] for name, value in usual)
    for number in range(50):
        added = each_value(f"test_{number}", usual, open_to, LINUX)
        tried = [usual.changed(each.choices) for each in added] + [usual] * applies

        assert len(added) == count
        assert not any(each.clash for each in tried)
        assert len(set(tried)) == len(tried)
        assert {pair for each in tried for pair in each} == {
            (name, value) for name, values in open_to.items() for value in values
        }
