"""Names, scope, drawing, and the views of reach."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosswind.knockout.drawing import draw, plain_returns, quickest_first, share_of
from crosswind.model.errors import UsageError
from crosswind.model.functions import LIBRARY, Function, named, pack, unpack
from crosswind.model.results import load_run
from crosswind.probe.symbols import attribute
from crosswind.report.reach import Reached, figures
from crosswind.report.views import write_views
from crosswind.run.shards import Shard

from ..gate.records import result, run

FUNCTIONS = [
    Function("condor_startd", "Claim::alive(bool)"),
    Function("condor_startd", "Starter::kill(int)"),
    Function("condor_starter", "Starter::kill(int)"),
    Function("condor_starter", "DockerProc::Remove()"),
    Function(LIBRARY, "Sock::name[abi:cxx11](std::vector<int>)"),
    Function(LIBRARY, "Sock::name[abi:cxx11]()"),
]


@settings(derandomize=True, database=None, deadline=None)
@given(st.frozensets(st.integers(0, 10_000)))
def test_set_of_functions_survives_the_record(numbers):
    assert unpack(pack(numbers)) == numbers


def test_record_with_a_damaged_set_is_refused(tmp_path):
    record = json.loads(run(result("passed")).as_json())
    record["results"][0]["called"] = "AAAA"
    (tmp_path / "results.json").write_text(json.dumps(record))

    with pytest.raises(UsageError, match="not a set of functions"):
        load_run(tmp_path)


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("Claim::alive", [0]),
        (" Claim::alive(bool)\r", [0]),
        ("startd:Starter::kill", [1]),
        ("condor_starter:Starter::kill", [2]),
        ("Sock::name", [4, 5]),
        (str(FUNCTIONS[4]), [4]),
    ],
)
def test_function_is_found_by_any_form_of_its_name(text, places):
    assert named(text, FUNCTIONS) == [FUNCTIONS[place] for place in places]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Starter::kill", "is in condor_startd and condor_starter; write condor_startd:Starter"),
        ("schedd:Claim::alive", "is in condor_startd; write"),
        ("Claim::alife", "did you mean 'Claim::alive'"),
        ("", "no function ''"),
    ],
)
def test_name_that_is_wrong_or_ambiguous_is_refused(text, said):
    with pytest.raises(UsageError, match=said):
        named(text, FUNCTIONS)


def test_shadows_copy_of_the_library_counts_as_the_librarys():
    library = {"DaemonCore::Driver()": [1], "Sock::bind()": [2], "SetAttribute()": [3]}
    symbols = {
        "libcondor_utils_1.so": library,
        "libclassad.so.1": {"classad::Lookup()": [4]},
        "condor_shadow": {**library, "classad::Lookup()": [5], "UniShadow::init()": [6]},
        "condor_schedd": {"SetAttribute()": [7]},
    }

    assert attribute(symbols) == {
        ("condor_schedd", "SetAttribute()"): [("condor_schedd", 7)],
        ("condor_shadow", "UniShadow::init()"): [("condor_shadow", 6)],
        (LIBRARY, "Sock::bind()"): [("libcondor_utils_1.so", 2), ("condor_shadow", 2)],
    }


def test_views_give_both_figures_and_list_what_was_never_called(tmp_path):
    record = run(
        result("passed", test="test_a", called=pack([0, 1])),
        result("passed", test="test_a", requirement="ADS-02", called=pack([0, 1])),
        result("failed", test="test_b", called=pack([0, 5])),
        functions=FUNCTIONS,
    )

    assert write_views(record, tmp_path) == []

    assert "2 of 3 (66%) of the functions in scope, and 2 of 4 (50%) of all" in figures(record)[0]
    written = json.loads((tmp_path / "reach.json").read_text())
    tests = [["test_a", "test_b"], ["test_a"], [], [], [], ["test_b"]]
    rows = [{**f._asdict(), "tests": t} for f, t in zip(FUNCTIONS, tests, strict=True)]
    assert written == {"schema": 1, "functions": rows}
    page = (tmp_path / "report.html").read_text()
    assert "Sock::name[abi:cxx11](std::vector&lt;int&gt;)" in page
    assert "1 out of scope. Docker" in page
    assert "Claim::alive" not in page


def test_run_without_reach_has_no_view_of_it(tmp_path):
    write_views(run(result("passed")), tmp_path)

    assert not (tmp_path / "reach.json").exists()
    assert "<h2>Reach" not in (tmp_path / "report.html").read_text()


def test_sample_is_seeded_and_holds_only_what_is_reached_in_scope_and_plain():
    functions = [Function("condor_startd", f"f{number}()") for number in range(60)]
    reach = [
        Reached(f, ["test"] * (n >= 10), "Docker" * (n >= 50)) for n, f in enumerate(functions)
    ]
    plain = {f"f{number}" for number in range(0, 60, 2)}

    everything = draw(reach, plain, 20, seed=1)

    assert set(everything) == set(functions[10:50:2])
    assert draw(reach[::-1], plain, 5, seed=1) == everything[:5] != draw(reach, plain, 5, seed=2)
    shares = [share_of(everything, Shard(index, 3, {})) for index in (1, 2, 3)]
    assert sorted(each for share in shares for each in share) == sorted(everything)
    with pytest.raises(UsageError, match="only 20 functions"):
        draw(reach, plain, 21, seed=1)


def test_shipped_return_types_tell_numbers_from_pointers():
    assert {"Claim::alive", "send_vacate", "ReliSock::put_file"} <= plain_returns()
    assert not {"Claim::Claim", "Resource::executeDir", "GetJobAd"} & plain_returns()


def test_only_tests_that_were_green_are_tried():
    outcomes = {"a": ("passed", 9), "b": ("known", 2), "c": ("failed", 1), "d": ("not-run", 0)}
    record = run(*(result(o, test=test, seconds=s) for test, (o, s) in outcomes.items()))

    assert quickest_first(record) == ["b", "a"]
