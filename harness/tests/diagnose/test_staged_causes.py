"""`diagnose` on the logs of real faults."""

import pytest

from crosswind.diagnose.diagnosis import diagnose
from crosswind.faults.faults import Faults
from crosswind.lab.evidence import collect_evidence
from crosswind.testing import Held, at_least, count, eventually

from ..labs import built_lab


def healthy(pool, faults):
    pool.start()
    for job in pool.submit.start_jobs(2):
        job.finish()
    pool.execute.stop()


def claim_reset(pool, faults):
    pool.start()
    faults.reset(pool.submit, pool.execute, at="REQUEST_CLAIM")
    pool.submit.start_job()
    pool.submit.wait_for_log("schedd", "Match record .* deleted")


def _denied_claim(pool, allowed):
    for node in pool.nodes:
        node.configure(SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION=False)
    pool.execute.configure(ALLOW_DAEMON=allowed)
    pool.start()
    pool.submit.start_job()
    pool.submit.wait_for_log("schedd", "Match record .* deleted")


def name_mismatch(pool, faults):
    faults.dns_mismatch(pool.submit, seen_by=pool.execute)
    _denied_claim(pool, "*/*.lab.test")


def allow_mismatch(pool, faults):
    _denied_claim(pool, "someone-else@*")


def blocked_port(pool, faults):
    pool.start()
    faults.block(pool.execute, pool.submit, how="unreachable")
    pool.submit.start_job()
    pool.execute.wait_for_log("starter", "Unable to connect")


def collector_down(pool, faults):
    pool.start(pool.execute, wait=False)
    eventually(lambda: pool.execute.log("startd", "non-blocking update"), count(at_least(2)))


def no_execute_folder(pool, faults):
    crash_loop(pool, faults, EXECUTE="/no/such/folder")


def crash_loop(pool, faults, **knobs):
    pool.execute.configure(**knobs or {"STARTD_ARGS": "-no-such-option"})
    pool.start(pool.manager)
    pool.start(pool.execute, wait=False)
    eventually(lambda: pool.execute.log("master", "^restarting"), count(at_least(2)))


def no_interface(pool, faults):
    pool.execute.configure(NETWORK_INTERFACE="192.168.9.*")
    pool.start(pool.execute, wait=False)
    eventually(lambda: pool.execute.logs.text("master.out"))


def flocking_refused(pool, faults):
    pool["away-cm"].configure(DENY_ADVERTISE_SCHEDD="*")
    pool.start()
    pool["away-cm"].wait_for_log("collector", "PERMISSION DENIED")


def hung_startd(pool, faults):
    pool.execute.configure(STARTD_NOT_RESPONDING_TIMEOUT=5)
    pool.start()
    faults.freeze(pool.execute, "startd")
    pool.execute.wait_for_log("master", "^restarting", within=150)


def idle_claim(pool, faults):
    pool.start()
    pool.submit.start_job(job_lease_duration=20, keep_claim_idle=600).finish()
    eventually(pool.execute.direct_slots, count(1, State="Claimed", Activity="Idle"))
    faults.partition(pool.submit, pool.execute)
    pool.execute.wait_for_log("startd", "lease expired")


def missing_controller(pool, faults):
    pool.manager.configure(MASTER_NEGOTIATOR_CONTROLLER="HAD")
    pool.start(pool.manager, wait=False)
    pool.manager.wait_for_log("master", "^ERROR ")


def too_many_slots(pool, faults):
    pool.execute.configure(SLOT_TYPE_1="cpus=4000", NUM_SLOTS_TYPE_1=2)
    pool.start(pool.manager)
    pool.start(pool.execute, wait=False)
    pool.execute.wait_for_log("master", "^restarting")


def _ping_without_a_token(pool):
    pool.execute.configure(**{"TOOL.SEC_CLIENT_AUTHENTICATION_METHODS": "FS"})
    pool.start()
    _keep(pool.execute, "condor_ping", "-verbose", "-type", "collector", "DAEMON")


def _keep(node, *command):
    done = node.try_tool(*command)
    node.host.write(f"{node.host.home}/log/ToolLog", (done.stdout + done.stderr).encode())


def failed_login(pool, faults):
    _ping_without_a_token(pool)


def no_common_security(pool, faults):
    features = ("AUTHENTICATION", "ENCRYPTION", "INTEGRITY")
    pool.execute.configure(**{f"TOOL.SEC_CLIENT_{each}": "NEVER" for each in features})
    _ping_without_a_token(pool)


def tool_without_collector(pool, faults):
    _keep(pool.submit, "condor_status")


def tool_without_schedd(pool, faults):
    pool.start(pool.manager)
    _keep(pool.submit, "condor_q")


def unknown_collector(pool, faults):
    _keep(pool.submit, "condor_status", "-pool", "nowhere.lab.test")


def claim_refused(pool, faults):
    pool.execute.configure(START="PartitionableSlot =?= true")
    pool.start()
    pool.submit.start_job()
    eventually(lambda: pool.execute.log("startd", "refused"), count(at_least(3)))


def startd_firewalled(pool, faults):
    pool.start()
    faults.block(pool.submit, pool.execute, how="unreachable")
    pool.submit.start_job()
    pool.submit.wait_for_log("schedd", "Failed to send REQUEST_CLAIM")


def _held(pool, **options):
    pool.start()
    job = pool.submit.start_job(seconds=0, **options)
    eventually(lambda: Held in job.events())


def missing_output(pool, faults):
    _held(pool, transfer_output_files="never-made")


def bad_program(pool, faults):
    _held(pool, script="#!/no/such/shell\n")


def staged(stage, folder):
    with built_lab("flocked" if stage is flocking_refused else "single") as pool:
        stage(pool, Faults(pool))
        collect_evidence(pool, folder)
    return diagnose(folder)


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("stage", "cause", "words"),
    [
        (claim_reset, "claim-reset", "from submit to the startd on worker"),
        (name_mismatch, "name-mismatch", "is called stranger.lab.test"),
        (allow_mismatch, "allow-mismatch", "worker denies REQUEST_CLAIM"),
        (blocked_port, "blocked-port", "from worker to port 9618 on submit"),
        (collector_down, "collector-unreachable", "from worker to port 9618"),
        (no_interface, "no-interface", "worker"),
        (flocking_refused, "flocking-refused", "away-cm denies UPDATE_SCHEDD_AD"),
        slow(crash_loop, "crash-loop", "the startd on worker"),
        slow(hung_startd, "hung-daemon", "worker"),
        slow(idle_claim, "idle-claim", "until its lease expired"),
        slow(no_execute_folder, "bad-execute-folder", "worker cannot use its EXECUTE folder"),
        slow(missing_controller, "bad-configuration", "HAD, the controller of NEGOTIATOR"),
        slow(too_many_slots, "bad-slot-layout", "worker"),
        slow(failed_login, "authentication-failed", "worker (10.77.1.3) cannot authenticate to cm"),
        slow(no_common_security, "security-mismatch", "cm"),
        slow(tool_without_collector, "collector-unreachable", "from submit to port 9618"),
        slow(tool_without_schedd, "tool-cannot-connect", "cannot find the schedd"),
        slow(unknown_collector, "unknown-host", "nowhere.lab.test"),
        slow(claim_refused, "claim-refused", "the startd on worker"),
        slow(startd_firewalled, "blocked-port", "from submit to port 9618 on worker"),
        slow(missing_output, "transfer-failed", "worker cannot read"),
        slow(bad_program, "job-cannot-start", "worker cannot execute"),
    ],
)
def test_cause_is_named_first_with_lines_that_are_in_the_logs(tmp_path, stage, cause, words):
    first = staged(stage, tmp_path).findings[0]

    assert first.cause == cause
    assert words in first.summary
    assert first.lines
    for quote in first.lines:
        line = (tmp_path / quote.file).read_text().splitlines()[quote.line - 1]
        assert line.strip()
        assert quote.text.startswith(line.strip()[:300])


def test_nothing_is_found_in_a_healthy_pool(tmp_path):
    diagnosis = staged(healthy, tmp_path)

    assert diagnosis.logs > 10
    assert diagnosis.findings == []
