"""A job's files and starter when a transfer meets something unusual."""

import pytest

from crosswind.testing import (
    LINUX,
    EventKind,
    Executing,
    Program,
    Terminated,
    all_have,
    at_least,
    count,
    eventually,
    excludes,
    includes,
)

from .recovery import RECONNECTABLE

pytestmark = [pytest.mark.activate, pytest.mark.topology("one-slot"), RECONNECTABLE]


@pytest.mark.requirement("DEF-3016")
@pytest.mark.incident(ticket=3016)
@pytest.mark.parametrize("tool", ["condor_vacate_job", "condor_rm", "condor_hold"])
def test_starter_exits_in_good_order_during_input_transfer(lab, faults, execute, tool):
    slow = faults.bandwidth(execute, lab.submit, at="FILETRANS_UPLOAD", kilobytes_per_second=50)
    job = lab.submit.start_job(input_bytes=8_000_000)
    slow.wait_for_hits()
    starter = execute.process("starter").pid
    execute.reconfig(START=False)

    lab.submit.tool(tool, job.id)

    eventually(lambda: [each.pid for each in execute.processes("starter")], excludes(starter))
    assert execute.log("starter", 'ERROR "') == [], "the starter aborted"
    eventually(execute.direct_slots, all_have(Activity="Idle"))
    assert job.runs() == []


@pytest.mark.requirement("DEF-3743")
@pytest.mark.incident(ticket=3743)
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.pool_time
def test_named_pipe_in_the_sandbox_does_not_hold_up_the_output(lab):
    job = lab.submit.start_job(program=Program("leaves-pipe"))
    eventually(job.events, includes(EventKind.Executing))

    eventually(job.events, includes(Terminated), within=20, what="events of a job with a pipe")

    assert job.submission.read("result") == b"whole\n"


@pytest.mark.requirement("DEF-2539")
@pytest.mark.incident(ticket=2539)
@pytest.mark.parametrize("exit_code", [0, 3], ids=["success", "failure"])
def test_standard_output_comes_back_whatever_success_exit_code_says(lab, exit_code):
    job = lab.submit.start_job(seconds=0, exit_code=exit_code, success_exit_code=0, max_retries=0)

    job.wait_until_ended()

    assert f"finished={job.key}" in job.stdout(), "the job's standard output did not come back"


@pytest.mark.requirement("DEF-3128")
@pytest.mark.incident(ticket=3128)
@pytest.mark.applies(platforms=LINUX, versions=">=24.9")
@pytest.mark.config("execute", HOST_ALIAS=".".join(["a" * 60] * 4))
def test_common_files_reach_a_startd_whose_address_is_longer_than_a_file_name(lab, execute):
    assert len(execute.slots()[0]["MyAddress"]) > 256

    # A common file is sent apart from the job's own input.
    job = lab.submit.start_job(
        seconds=0, transfer_input_files=None, **{"MY.CommonInputFiles": '"input"'}
    )

    events = eventually(job.events, count(at_least(2)))
    assert events[1] == Executing, f"the job did not start: {job.event_log()[-1]}"
    assert job.finish().starts == 1
