import pytest

from ..negotiation import cycles_on_request, negotiate, start_group_jobs, static_slots

pytestmark = [
    pytest.mark.flocking,
    pytest.mark.topology("flocked", local={"pool": "home", "roles": ["execute"]}),
    cycles_on_request,
    # The session that admits another pool's negotiator lasts for only two schedd intervals.
    pytest.mark.config("submit", MIN_FLOCK_LEVEL=1, SCHEDD_INTERVAL=5),
    static_slots(3),
]


@pytest.mark.requirement("FLOCK-30")
@pytest.mark.config("home-cm", LICENCE_LIMIT=1)
@pytest.mark.config("away-cm", LICENCE_LIMIT=2)
def test_each_pool_counts_a_concurrency_limit_for_itself(lab, faults):
    home, away = lab["home-cm"], lab["away-cm"]
    jobs = lab.submit.start_jobs(5, concurrency_limits="licence")

    assert negotiate(lab, home) == {"alice": 1}
    assert negotiate(lab, away) == {"alice": 3}

    faults.power_off(away).heal()
    assert negotiate(lab, away) == {"alice": 3}
    hosts = [job.wait_until_running().host for job in jobs[:3]]
    assert hosts == ["local", "worker", "worker"]


@pytest.mark.requirement("FLOCK-31")
@pytest.mark.config("manager", GROUP_NAMES="physics, idle", GROUP_ACCEPT_SURPLUS=False)
@pytest.mark.config("home-cm", GROUP_QUOTA_physics=2, GROUP_QUOTA_idle=1)
@pytest.mark.config("away-cm", GROUP_QUOTA_physics=1, GROUP_QUOTA_idle=2)
def test_flocked_jobs_get_the_quota_that_the_other_pool_gives_their_group(lab, faults):
    home, away = lab["home-cm"], lab["away-cm"]
    start_group_jobs(lab.submit, 6, "physics")

    assert negotiate(lab, home) == {"physics.alice": 2}
    with faults.block(away, lab.submit, how="refuse"):
        assert negotiate(lab, away) == {"physics.alice": 2}

    assert negotiate(lab, away) == {"physics.alice": 3}
    assert negotiate(lab, away) == {"physics.alice": 3}
