"""When the startd runs its cron jobs and benchmarks."""

import pytest

from crosswind.testing import (
    ABSENT,
    LINUX,
    Program,
    all_have,
    at_least,
    between,
    eventually,
)

pytestmark = [
    pytest.mark.ads,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("single", submit=None),
]


def counting(family, name, **knobs):
    """Configures a job whose attribute, `name`, says how often it has run."""
    knobs |= {"EXECUTABLE": Program("counts-its-runs"), "ARGS": name}
    return pytest.mark.config("execute", **{f"{family}_{name}_{k}": v for k, v in knobs.items()})


@pytest.mark.requirement("ADS-43")
@pytest.mark.config("execute", STARTD_CRON_JOBLIST="Once Rerun Again Barred Dropped")
@counting("STARTD_CRON", "Once", MODE="OneShot")
@counting("STARTD_CRON", "Rerun", MODE="OneShot", RECONFIG_RERUN=True)
@counting("STARTD_CRON", "Again", MODE="WaitForExit", PERIOD=1)
@counting("STARTD_CRON", "Barred", PERIOD=1, CONDITION="TotalCpus > 4")
@counting("STARTD_CRON", "Dropped", PERIOD=1, CONDITION="TotalCpus == 4")
def test_cron_jobs_run_as_their_mode_and_condition_say_and_follow_a_reconfig(execute):
    repeated = all_have(Again=at_least(3), Dropped=at_least(3))
    eventually(execute.slots, repeated & all_have(Once=1, Rerun=1, Barred=ABSENT))

    execute.reconfig(
        STARTD_CRON_JOBLIST="Once Rerun Again Barred", STARTD_CRON_Barred_CONDITION=True
    )

    eventually(execute.slots, all_have(Once=1, Rerun=2, Barred=at_least(2), Dropped=ABSENT))


@pytest.mark.requirement("ADS-44")
@pytest.mark.config("execute", BENCHMARKS_JOBLIST="Mips KFlops")
@counting("BENCHMARKS", "Mips")
@counting("BENCHMARKS", "KFlops")
def test_benchmarks_run_when_runbenchmarks_is_true_and_their_results_are_published(execute):
    assert execute.direct_slots() == all_have(LastBenchmark=0, Mips=ABSENT)

    execute.reconfig(RUNBENCHMARKS="LastBenchmark == 0")

    (slot,) = eventually(execute.slots, all_have(Mips=1, KFlops=1, LastBenchmark=at_least(1)))
    _, began, ended = execute.transitions()
    assert [began.new, ended.new] == ["Unclaimed/Benchmarking", "Unclaimed/Idle"]
    assert slot["LastBenchmark"] == between(began.time - 1, ended.time)
