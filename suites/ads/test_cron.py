import pytest

from crosswind.testing import (
    ABSENT,
    DEFAULT,
    PRESENT,
    Program,
    all_have,
    always,
    at_least,
    eventually,
    has,
    none_has,
)

pytestmark = [
    pytest.mark.ads,
    pytest.mark.unstarted("execute"),
    pytest.mark.config(
        "execute",
        UPDATE_INTERVAL=DEFAULT,
        STARTD_CRON_JOBLIST="probe",
        STARTD_CRON_PROBE_EXECUTABLE=Program("cron_file"),
        STARTD_CRON_PROBE_PERIOD="1s",
    ),
]


class Cron:
    """Starts the execute host with a cron job that prints what the test tells it to."""

    def __init__(self, lab, *lines, **knobs):
        self._host = lab.execute.host
        self._file = f"{self._host.scratch}/jobs/cron"
        self._host.write(f"{self._file}.runs", b"", 0o666)
        self.prints(*lines)
        argument = lab.execute.dialect.in_config(self._file)
        lab.execute.configure(STARTD_CRON_PROBE_ARGS=argument, **knobs)
        lab.start(lab.execute)

    def __repr__(self):
        return "the cron job"

    def prints(self, *lines):
        self._host.write(self._file, "".join(f"{line}\n" for line in lines).encode())

    def runs(self):
        return len(self._host.read(f"{self._file}.runs"))


@pytest.mark.requirement("ADS-24")
def test_output_is_merged_into_the_slots_that_it_selects(lab, execute):
    by_id = ["SlotId = 1", "First = 1", "- one"]
    by_constraint = ["SlotMergeConstraint = SlotID >= 3", "Late = true", "- two"]

    Cron(lab, *by_id, *by_constraint, 'Every = "slot"', "- update:true", NUM_SLOTS=3)

    first = has(First=1, Late=ABSENT, Every="slot")
    second = has(First=ABSENT, Late=ABSENT, Every="slot")
    eventually(execute.slots, [first, second, has(First=ABSENT, Late=True, Every="slot")])


@pytest.mark.requirement("ADS-24")
def test_prefix_and_slot_list_of_the_job_are_applied(lab, execute):
    knobs = {"STARTD_CRON_PROBE_PREFIX": "Site", "STARTD_CRON_PROBE_SLOTS": 2}

    Cron(lab, "Value = 1", "- update:true", NUM_SLOTS=2, **knobs)

    eventually(execute.slots, [has(SiteValue=ABSENT), has(SiteValue=1, Value=ABSENT)])


@pytest.mark.requirement("ADS-24")
@pytest.mark.pool_time
def test_new_output_waits_for_an_update_unless_the_job_asks_for_one(lab, execute):
    cron = Cron(lab, "Value = 1")
    eventually(cron.runs, at_least(cron.runs() + 3))

    cron.prints("Value = 2")

    eventually(execute.direct_slots, all_have(Value=2))
    always(execute.slots, none_has(Value=2), seconds=3)
    cron.prints("Value = 3", "- update:true")
    eventually(execute.direct_slots, all_have(Value=3))
    eventually(execute.slots, all_have(Value=3), within=15, what="slots in the collector")


@pytest.mark.requirement("ADS-24")
@pytest.mark.parametrize("when", ["Always", "If_Changed"])
@pytest.mark.pool_time
def test_autopublish_sends_new_output_at_once(lab, execute, when):
    cron = Cron(lab, "Value = 1", STARTD_CRON_AUTOPUBLISH=when)
    eventually(cron.runs, at_least(cron.runs() + 3))

    cron.prints("Value = 2")

    eventually(execute.direct_slots, all_have(Value=2))
    eventually(execute.slots, all_have(Value=2), within=15, what="slots in the collector")


@pytest.mark.requirement("DEF-3709")
@pytest.mark.incident(ticket=3709)
# Before these, new output did not reach the collector at once either, which ADS-24 shows.
@pytest.mark.applies(fixed_in=["24.0.18", "24.12.18", "25.0.8", "25.7.2"])
def test_new_output_counts_in_the_startds_own_policy_at_once(lab, execute):
    def starts_or_refusals():
        return job.runs() or lab.submit.log("schedd", "NOT accepted")

    cron = Cron(lab, "Open = false", "- update:true", START="Open =?= true")
    eventually(execute.slots, all_have(Open=False))
    job = lab.submit.start_job()
    eventually(job.ad, has(LastRejMatchTime=PRESENT))

    cron.prints("Open = true", "- update:true")

    eventually(starts_or_refusals)
    assert not lab.submit.log("schedd", "NOT accepted"), (
        "the startd went by its cron job's old output"
    )
    assert job.finish().starts == 1
