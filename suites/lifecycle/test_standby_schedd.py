import pytest

from crosswind.testing import (
    LINUX,
    Reconnected,
    all_have,
    always,
    count,
    eventually,
    includes,
    other_than,
)

pytestmark = [
    pytest.mark.lifecycle,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.config(
        "submit",
        DAEMON_LIST="MASTER",
        MASTER_HA_LIST="SCHEDD",
        SCHEDD_NAME="shared@",
        HA_LOCK_URL="file:$(SPOOL)",
        HA_LOCK_HOLD_TIME=10,
        HA_POLL_PERIOD=1,
    ),
]

#: See reports/findings/ha-daemon-before-shared-port.md.
own_ports = pytest.mark.config("submit", USE_SHARED_PORT=False)


def start_standby_master(node):
    """Hosts share no folder, so the second master runs beside the first, on the same spool."""
    folder, logs = f"{node.host.home}/standby", node.logs.folder
    node.host.make_folders(folder, owner=node.host.service_user)
    knobs = {
        **dict.fromkeys(("LOG", "LOCK", "RUN"), folder),
        "MASTER_NAME": "standby",
        "MASTER_DEBUG": "D_FULLDEBUG",
        "MASTER_LOG": f"{logs}/MasterLog.standby",
        "SCHEDD_LOG": f"{logs}/SchedLog.standby",
        "SHADOW_LOG": f"{logs}/ShadowLog.standby",
    }
    env = {**node.dialect.environment, **{f"_CONDOR_{name}": knobs[name] for name in knobs}}
    node.host.spawn([node.dialect.tool("condor_master"), "-f"], output=f"{folder}/out", env=env)
    node.wait_for_log("master", "SCHEDD: HA lock busy")


@pytest.mark.requirement("LIFE-35")
@own_ports
def test_standby_takes_over_the_queue_and_its_running_job_when_the_lock_lapses(lab, faults):
    submit = lab.submit
    job = submit.start_job()
    job.wait_until_running()
    active = {daemon: submit.process(daemon).pid for daemon in ("master", "schedd")}
    (first,) = eventually(lambda: submit.ads("schedd"))
    start_standby_master(submit)
    always(lambda: submit.log("schedd", "STARTING UP"), count(1), seconds=12)

    # Frozen, none of them can tidy up after another.
    active["shadow"] = submit.process("shadow").pid
    for pid in active.values():
        submit.host.signal(pid, "STOP")
    for daemon, pid in reversed(active.items()):
        faults.kill(submit, daemon, pid=pid)

    eventually(job.events, includes(Reconnected))
    moved = all_have(Name=first["Name"], MyAddress=other_than(first["MyAddress"]))
    eventually(lambda: submit.ads("schedd"), count(1) & moved)
    assert job.finish().starts == 1


@pytest.mark.requirement("LIFE-36")
@own_ports
def test_master_that_loses_the_lock_stops_its_schedd_until_it_has_the_lock_again(lab):
    lock = f"{lab.submit.host.home}/spool/SCHEDD.lock"
    schedd = lab.submit.process("schedd").pid
    lab.submit.expect_exit(schedd)

    lab.submit.host.remove(lock)

    lab.submit.wait_for_log("master", rf"Sent SIGQUIT to SCHEDD \(pid {schedd}\)")
    eventually(lambda: lab.submit.log("schedd", "STARTING UP"), count(2))
    assert lab.submit.host.exists(lock)


@pytest.mark.requirement("LIFE-38")
def test_highly_available_schedd_is_started_after_the_shared_port_that_it_needs(lab):
    lines = eventually(lambda: lab.submit.log("master", "^Started DaemonCore process"), count(2))

    assert "condor_shared_port" in lines[0].text, f"the first daemon: {lines[0].text}"
