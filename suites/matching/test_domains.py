import pytest

from crosswind.testing import LINUX, Program, Submitted, all_have, always, has

pytestmark = pytest.mark.matching

WORKER = {"pool": "home", "roles": ["execute"]}


@pytest.mark.requirement("MATCH-07")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.topology("single", sharing=WORKER, island=WORKER)
@pytest.mark.unstarted("execute")
@pytest.mark.config("submit", "sharing", FILESYSTEM_DOMAIN="files.test")
@pytest.mark.config("sharing", "island", STARTD_ATTRS="HasFileTransfer", HasFileTransfer=False)
def test_job_needs_a_shared_file_system_or_file_transfer_as_it_says(lab):
    plain = {"transfer_input_files": None, "output": None, "error": None}
    jobs = {
        (node.name, mode): lab.submit.start_job(on=node, should_transfer_files=mode, **plain)
        for node in lab.all("execute")
        for mode in ("YES", "NO", "IF_NEEDED")
    }
    # Copies stand in for the shared file system.
    lab["sharing"].install(Program("job"))
    lab["sharing"].host.make_folders(*(job.submission.folder for job in jobs.values()))

    lab.start()

    able = [("worker", "YES"), ("worker", "IF_NEEDED"), ("sharing", "NO"), ("sharing", "IF_NEEDED")]
    for each in able:
        jobs[each].wait_until_running()

    def matched():
        return {each for each, job in jobs.items() if job.events() != [Submitted]}

    always(matched, set(able), seconds=3)
    assert not lab.connections(lab["sharing"], lab.submit, "FILETRANS_UPLOAD")
    assert lab.connections(lab["worker"], lab.submit, "FILETRANS_UPLOAD")


@pytest.mark.requirement("MATCH-08")
def test_each_host_is_a_domain_of_its_own_by_default(lab, execute):
    submit = lab.submit.fqdn

    job = lab.submit.start_job(should_transfer_files="IF_NEEDED")

    assert execute.slots() == all_have(UidDomain=execute.fqdn, FileSystemDomain=execute.fqdn)
    assert job.ad() == has(User=f"{job.submission.user}@{submit}", FileSystemDomain=submit)
    assert job.finish().host == execute.name


@pytest.mark.requirement("MATCH-09")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.topology("single", stranger=WORKER)
@pytest.mark.config("submit", "worker", UID_DOMAIN="lab.test")
def test_job_runs_as_its_submitter_only_within_its_uid_domain(lab, execute):
    within = lab.submit.start_job(on=execute)
    outside = lab.submit.start_job(on=lab["stranger"])

    assert (within.finish().user, outside.finish().user) == (within.submission.user, "nobody")


@pytest.mark.requirement("MATCH-10")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.topology("single", trusting=WORKER)
@pytest.mark.config(UID_DOMAIN="elsewhere.test")
@pytest.mark.config("trusting", TRUST_UID_DOMAIN=True)
def test_uid_domain_that_the_submit_host_is_not_in_counts_only_on_trust(lab, execute):
    doubted = lab.submit.start_job(on=execute)
    trusted = lab.submit.start_job(on=lab["trusting"])

    assert (doubted.finish().user, trusted.finish().user) == ("nobody", trusted.submission.user)


@pytest.mark.requirement("MATCH-10")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config(UID_DOMAIN="lab.test")
def test_submit_host_is_judged_by_its_reverse_name(lab, faults, execute):
    with faults.dns_alias(lab.submit, name="submit.elsewhere.test", seen_by=execute):
        assert lab.submit.start_job().finish().user == "nobody"

    assert lab.submit.start_job().finish().user == lab.submit.host.user
