"""What a test can submit, and whose fault it is when a submission fails."""

import pytest

from crosswind.condor.submission import BadSubmission
from crosswind.model.errors import HarnessError, ToolFailed, Violation
from crosswind.testing import PRESENT, Submitted, eventually, has

from ..labs import built_lab

SUBMIT_FILE = """
    executable = greet.sh
    arguments = $(name)
    requirements = Memory > 1
    should_transfer_files = YES
    output = said/$(name).txt
    log = own.log
    queue name in (north, south)
"""
GREET = {"greet.sh": '#!/bin/sh\necho "hello $1"\n', "said/.keep": ""}


@pytest.fixture(scope="module")
def lab():
    refusing = {
        "SUBMIT_REQUIREMENT_NAMES": "Welcome",
        "SUBMIT_REQUIREMENT_Welcome": "Unwelcome =!= true",
    }
    changes = {"other": {"pool": "home", "roles": ["execute"]}, "submit": {"config": refusing}}
    with built_lab(changes=changes) as built:
        built.start()
        yield built


def test_requirements_and_hosts_both_hold(lab):
    never = lab.submit.start_job(on=lab["other"], requirements="Memory < 0")
    elsewhere = 'CrosswindHost == "worker"'
    spellings = ["requirements", "REQUIREMENTS", "+Requirements"]
    torn = [lab.submit.start_job(on=lab["other"], **{each: elsewhere}) for each in spellings]
    either = lab.submit.start_job(on=lab["other"], Requirements=f"{elsewhere} || Memory > 1")

    assert either.finish().host == "other"
    eventually(never.ad, has(LastRejMatchTime=PRESENT))
    assert [job.events() for job in (never, *torn)] == [[Submitted]] * 4


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"rank": "1 +* 2"}, "Parse error"),
        ({"Executable": "/absent"}, "/absent does not exist"),
        ({"universe": "parallell"}, "parallell"),
        ({"initialdir": "/absent"}, "No such directory"),
        ({"transfer_input_files": "absent"}, "Can't open .*absent"),
        ({"input": "absent", "spool": True}, "Can't open .*absent"),
        ({"script": "run.sh"}, "#! line"),
    ],
    ids=lambda each: "-".join(each) if isinstance(each, dict) else "",
)
def test_authors_slip_is_no_failure_of_htcondor(lab, slip, message):
    with pytest.raises(BadSubmission, match=message):
        lab.submit.start_job(**slip).finish()


@pytest.mark.parametrize("text", ["executable /bin/true\nqueue", "executable = /bin/true"])
def test_submit_file_that_queues_nothing_is_a_slip(lab, text):
    with pytest.raises(BadSubmission):
        lab.submit.submit_file(text)


def test_tool_that_does_not_exist_is_a_slip(lab):
    with pytest.raises(HarnessError, match="does not have: /usr/bin/condor_statsu"):
        lab.submit.try_tool("condor_statsu")


def test_valid_submission_that_is_refused_is_a_failure(lab):
    with pytest.raises(ToolFailed, match="Welcome"):
        lab.submit.start_job(**{"+Unwelcome": "true"})


def test_hold_of_a_valid_job_is_a_failure(lab):
    job = lab.submit.start_job(requirements=False)
    lab.submit.tool("condor_hold", job.id, user=job.submission.user)

    with pytest.raises(Violation, match="did not complete"):
        job.finish()


def test_own_script_runs_with_its_arguments_and_files(lab):
    script = """
        #!/bin/sh
        echo "$# $1"
        cat data >result
        exit 3
    """
    job = lab.submit.start_job(on=lab["other"], script=script, arguments="a", files={"data": b"7"})

    assert job.wait_until_running().host == "other"
    report = job.finish()
    assert (report.host, report.starts, report.exit_code, report.stdout) == ("other", 1, 3, "1 a\n")
    assert job.read("result") == b"7"


@pytest.mark.parametrize("spool", [False, True])
def test_whole_submit_file(lab, spool):
    jobs = lab.submit.submit_file(SUBMIT_FILE, on=lab["other"], files=GREET, spool=spool)

    reports = [job.finish() for job in jobs]

    said = [(report.host, report.stdout) for report in reports]
    assert said == [("other", "hello north\n"), ("other", "hello south\n")]
    assert b"Job terminated" in jobs[0].read("own.log")


def test_spooled_job_runs_from_the_spool_and_its_output_is_fetched(lab):
    job = lab.submit.start_job(spool=True)

    job.wait_until_running()

    assert "/spool/" in job.ad()["Iwd"]
    assert job.finish().starts == 1
