import pytest

from crosswind.testing import (
    EMPTY,
    LINUX,
    Program,
    all_have,
    at_least,
    count,
    eventually,
    excludes,
    includes,
    matching,
    other_than,
)

from .notes import notes

pytestmark = [
    pytest.mark.lifecycle,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("single", submit=None),
]


@pytest.mark.requirement("LIFE-27")
def test_reconfig_starts_and_stops_daemons_as_their_list_changes(execute):
    startd = execute.process("startd").pid

    execute.reconfig(DAEMON_LIST="MASTER STARTD SCHEDD")

    eventually(lambda: execute.ads("schedd"), count(1))
    eventually(lambda: execute.ads("master"), all_have(SCHEDD_StartTime=at_least(1)))
    assert execute.process("startd").pid == startd
    # A startd that stops before its first update after a reconfig has been seen to leave its ad.
    sent = execute.slots()[0]["UpdateSequenceNumber"]
    eventually(execute.slots, all_have(UpdateSequenceNumber=other_than(sent)))

    execute.reconfig(DAEMON_LIST="MASTER SCHEDD")

    execute.wait_for_log("master", rf"The STARTD \(pid {startd}\) exited with status 0")
    eventually(execute.slots, EMPTY)
    assert execute.restarts("startd") == EMPTY
    assert execute.daemons() == includes("master", "schedd") & excludes("startd")


@pytest.mark.requirement("LIFE-28")
@pytest.mark.config("execute", PREEN_INTERVAL=2, PREEN_ARGS="-r", VALID_SPOOL_FILES="wanted")
def test_master_runs_preen_again_and_again_to_remove_stray_files(execute):
    spool = f"{execute.host.home}/spool"
    execute.host.write(f"{spool}/wanted", b"")

    for stray in ("first", "second"):
        execute.host.write(f"{spool}/{stray}", b"")
        eventually(lambda: execute.host.list_folder(spool), excludes(stray), what="the spool")

    assert execute.host.list_folder(spool) == includes("wanted")


@pytest.mark.requirement("LIFE-29")
@pytest.mark.config(
    "execute",
    MASTER_BACKOFF_CONSTANT=4,
    MAIL=Program("mailer"),
    SENDMAIL="",
    CONDOR_ADMIN="admin@lab.test",
)
def test_master_reports_a_dead_daemon_by_mail_and_tells_who_waits_when_it_is_back(faults, execute):
    def states(*options):
        lines = execute.tool("condor_who", *options).splitlines()
        return dict(line.split(" = ") for line in lines if " = " in line)

    faults.kill(execute, "startd", signal="SEGV")
    execute.wait_for_log("master", "restarting .*startd")

    ready = states("-wait-for-ready:50", 'STARTD_State =?= "Ready"')

    assert (ready["STARTD"], ready["STARTD_State"]) == ('"Alive"', '"Ready"')
    assert int(ready["STARTD_PID"]) == execute.process("startd").pid
    mail = "\n".join(notes(execute, "mailer"))
    assert mail == matching(r"condor_startd died \(11\).* admin@lab.test")
    assert mail == matching("Last .* of file .*StartLog")
    execute.tool("condor_off", "-peaceful", "-daemon", "startd")
    eventually(lambda: states("-quick")["STARTD"], '"Hold"')


@pytest.mark.requirement("LIFE-30")
def test_master_that_cannot_go_on_takes_its_daemons_with_it(execute):
    execute.expect_exit("master")
    startd = execute.process("startd").pid

    execute.reconfig(PREEN_INTERVAL=0)

    execute.wait_for_log("master", "ERROR .*PREEN_INTERVAL")
    execute.wait_for_log("master", rf"Sent SIGKILL to STARTD \(pid {startd}\)")
    eventually(execute.daemons, excludes("master", "startd"), within=10)
