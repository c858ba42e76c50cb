"""Where a run keeps compiled Python when it may not keep it beside the source."""

import pytest

from ..commands import command, write_suite


@pytest.mark.parametrize("chosen", [False, True])
def test_bytecode_goes_to_the_cache_unless_the_user_has_chosen_a_place(tmp_path, chosen):
    write_suite(tmp_path, "def test_plain(): ...")
    variables = {
        "CROSSWIND_CACHE": str(tmp_path / "cache"),
        "PYTHONPYCACHEPREFIX": str(tmp_path / "own") if chosen else "",
        "PYTHONDONTWRITEBYTECODE": "1",
    }

    assert command(tmp_path, "pytest", "--co", "--keep-evidence", **variables).status == 0

    assert len(list((tmp_path / "cache").rglob("test_own.*.pyc"))) == (0 if chosen else 1)
