import pytest

from crosswind.testing import LINUX, Program, always, eventually, includes

from .notes import notes

pytestmark = [
    pytest.mark.lifecycle,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.unstarted("submit"),
    pytest.mark.config(
        "execute", DAEMON_LIST="MASTER STARTD PLAIN", PLAIN=Program("plain-daemon"), PLAIN_ARGS="go"
    ),
]


@pytest.mark.requirement("LIFE-11")
def test_plain_daemon_is_started_restarted_and_stopped(execute):
    def life():
        return notes(execute, "plain-daemon")

    # A daemon in DC_DAEMON_LIST would be given further arguments.
    eventually(life, ["start go"])
    execute.expect_exit("plain")
    first = next(each for each in execute.host.processes() if "plain-daemon" in each.command)

    execute.host.signal(first.pid, "KILL")
    eventually(life, ["start go", "start go"])

    execute.tool("condor_off", "-daemon", "plain")
    eventually(life, ["start go", "start go", "stop"])
    always(life, ["start go", "start go", "stop"], seconds=4)
    assert execute.daemons() == includes("master", "startd")


@pytest.mark.requirement("LIFE-03")
@pytest.mark.config("execute", PLAIN_ARGS="exit 99")
def test_plain_daemon_that_exits_with_99_is_not_restarted(execute):
    execute.expect_exit("plain")

    execute.wait_for_log("master", "PLAIN .* exited with status 99")

    always(lambda: notes(execute, "plain-daemon"), ["start exit 99"], seconds=4)
    assert execute.restarts("plain-daemon") == []
