import pytest

from crosswind.testing import LINUX, Held, Program, Submitted, eventually, has, matching

pytestmark = [
    pytest.mark.matching,
    pytest.mark.config("execute", STARTD_ATTRS="ExitWith", ExitWith=7),
]


@pytest.mark.requirement("MATCH-04")
def test_attribute_of_the_matched_slot_is_put_into_the_job(lab, execute):
    job = lab.submit.start_job(exit_code="$$(ExitWith)")

    assert job.finish().exit_code == 7
    eventually(job.ad, has(MATCH_ExitWith=7))


@pytest.mark.requirement("MATCH-04")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.parametrize(
    "_shape", ["single", pytest.param("mixed", marks=pytest.mark.topology("mixed"))]
)
def test_one_submit_file_chooses_a_program_for_each_platform(lab, _shape):
    stem = lab.submit.install(Program("job"))
    for node in lab.all("execute"):
        lab.submit.host.write(f"{stem}.{node.platform.arch}", lab.submit.host.read(stem), 0o755)

    for node in lab.all("execute"):
        job = lab.submit.start_job(on=node, executable=f"{stem}.$$(Arch)")

        assert job.finish().machine == node.platform.machine
        eventually(job.ad, has(MATCH_EXP_Cmd=f"{stem}.{node.platform.arch}"))


@pytest.mark.requirement("MATCH-05")
def test_fallback_is_used_only_where_the_slot_lacks_the_attribute(lab):
    lacking = lab.submit.start_job(exit_code="$$(NoSuchAttribute:3)")
    having = lab.submit.start_job(exit_code="$$(ExitWith:3)")

    assert (lacking.finish().exit_code, having.finish().exit_code) == (3, 7)


@pytest.mark.requirement("MATCH-05")
def test_expression_is_evaluated_against_the_slot_and_the_job(lab):
    job = lab.submit.start_job(exit_code="$$([TARGET.ExitWith*MY.Factor])", **{"My.Factor": 6})

    assert job.finish().exit_code == 42


@pytest.mark.requirement("MATCH-06")
def test_job_is_held_when_the_slot_lacks_the_attribute(lab, execute):
    job = lab.submit.start_job(exit_code="$$(NoSuchAttribute)")

    eventually(job.events, [Submitted, Held])

    assert job.ad() == has(HoldReason=matching("NoSuchAttribute"))
    assert job.runs() == []
    assert lab.submit.start_job(exit_code="$$(ExitWith)").finish().exit_code == 7
