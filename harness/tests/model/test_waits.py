import pytest

from crosswind.model.errors import ToolFailed, Violation
from crosswind.testing import all_have, always, count, eventually, has, none_has


def answers(*values):
    remaining = list(values)

    def slots():
        value = remaining.pop(0) if len(remaining) > 1 else remaining[0]
        if isinstance(value, Exception):
            raise value
        return value

    return slots


def test_eventually_asks_again_after_a_failed_query():
    assert eventually(answers(ToolFailed("down"), [], ["ad"])) == ["ad"]


def test_eventually_shows_what_it_saw():
    probe = answers([{"State": "Matched"}], [{"State": "Claimed"}])

    with pytest.raises(Violation, match=r"slots: wanted all with State='Owner'.*Matched.*Claimed"):
        eventually(probe, all_have(State="Owner"), within=0.3)


def test_always_fails_on_a_change_and_on_a_failed_query():
    with pytest.raises(Violation, match="but saw 2"):
        always(answers(1, 1, 2), 1, seconds=30)
    with pytest.raises(ToolFailed):
        always(answers([], ToolFailed("down")), none_has(State="Claimed"), seconds=30)


def test_nothing_does_not_pass_for_everything():
    assert all_have(State="Owner") != []
    assert has() != None  # noqa: E711
    assert count(1, State="Owner") == [{"State": "Owner"}, {"State": "Claimed"}]
    with pytest.raises(TypeError):
        assert has(State="Owner")
