import pytest

from crosswind.testing import EMPTY, count, eventually

pytestmark = [
    pytest.mark.flocking,
    pytest.mark.incident,
    pytest.mark.requirement("SIT-09"),
    pytest.mark.topology("flocked"),
    pytest.mark.unstarted("submit"),
]


def assert_known_only_away(lab):
    eventually(lambda: lab.submit.ads("schedd", at=lab["away-cm"]), count(1))
    assert lab.submit.start_job().finish().host == lab.execute.name
    assert lab.submit.ads("schedd") == EMPTY


@pytest.mark.parametrize("how", ["refuse", "drop"])
def test_schedd_cut_off_from_home_flocks_and_later_shows_at_home(lab, faults, how):
    with faults.block(lab.submit, lab["home-cm"], how=how):
        lab.start()
        assert_known_only_away(lab)

    eventually(lambda: lab.submit.ads("schedd"), count(1))


@pytest.mark.config("home-cm", DENY_ADVERTISE_SCHEDD="submit.lab.test")
def test_schedd_denied_at_home_flocks_and_later_shows_at_home(lab):
    lab.start()
    lab["home-cm"].wait_for_log("collector", "DENIED.*UPDATE_SCHEDD_AD")
    assert_known_only_away(lab)

    lab["home-cm"].reconfig(DENY_ADVERTISE_SCHEDD="")

    eventually(lambda: lab.submit.ads("schedd"), count(1))
