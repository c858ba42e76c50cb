"""Every test id of a release still selects its test, and each suite's marker selects all of it."""

from pathlib import Path

from crosswind.model.test_ids import current_id, former_id

from ..commands import command

RELEASED = (Path(__file__).parent / "data/a0803a3/test-ids.txt").read_text().splitlines()


def collected(folder, *selection):
    ran = command(folder, "crosswind", "run", "--collect-only", *selection)
    assert ran.status == 0, ran.stdout + ran.stderr
    return {line for line in ran.stdout.splitlines() if line.startswith("suites/")}


def test_each_released_id_is_still_collected(tmp_path):
    assert set(RELEASED) <= set(map(former_id, collected(tmp_path, "--profile=nightly")))


def test_id_of_a_moved_test_selects_it(tmp_path):
    moved = [each for each in RELEASED if current_id(each) != each]

    assert len(moved) > 100
    assert collected(tmp_path, *moved) == set(map(current_id, moved))


def test_former_incident_folder_and_its_marker_select_the_same_tests(tmp_path):
    incidents = {current_id(each) for each in RELEASED if each.startswith("suites/incident/")}

    assert collected(tmp_path, "suites/incident") == incidents
    assert collected(tmp_path, "-m", "incident") >= incidents


def test_suites_marker_selects_its_whole_folder(tmp_path):
    assert collected(tmp_path, "-m", "claim") >= collected(tmp_path, "suites/claim")
