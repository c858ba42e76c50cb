"""`diagnose` on the logs of real faults."""

import pytest

from crosswind.diagnose.diagnosis import diagnose
from crosswind.faults.faults import Faults
from crosswind.lab.evidence import collect_evidence
from crosswind.testing import at_least, count, eventually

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


def crash_loop(pool, faults):
    pool.execute.configure(EXECUTE="/no/such/folder")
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


def staged(stage, folder):
    with built_lab("flocked" if stage is flocking_refused else "single") as pool:
        stage(pool, Faults(pool))
        collect_evidence(pool, folder)
    return diagnose(folder)


@pytest.mark.parametrize(
    ("stage", "cause", "words"),
    [
        (claim_reset, "claim-reset", "from submit to the startd on worker"),
        (name_mismatch, "name-mismatch", "is called stranger.lab.test"),
        (allow_mismatch, "allow-mismatch", "worker denies REQUEST_CLAIM"),
        (blocked_port, "blocked-port", "from worker to port 9618 on submit"),
        (collector_down, "collector-unreachable", "from worker to port 9618"),
        (crash_loop, "crash-loop", "the startd on worker"),
        (no_interface, "no-interface", "worker"),
        (flocking_refused, "flocking-refused", "away-cm denies UPDATE_SCHEDD_AD"),
        pytest.param(hung_startd, "hung-daemon", "worker", marks=pytest.mark.slow),
        pytest.param(idle_claim, "idle-claim", "until its lease expired", marks=pytest.mark.slow),
    ],
)
def test_cause_is_named_first_with_lines_that_are_in_the_logs(tmp_path, stage, cause, words):
    first = staged(stage, tmp_path).findings[0]

    assert first.cause == cause
    assert words in first.summary
    assert first.lines
    for quote in first.lines:
        line = (tmp_path / quote.file).read_text().splitlines()[quote.line - 1]
        assert line.startswith(quote.text.removesuffix("..."))


def test_nothing_is_found_in_a_healthy_pool(tmp_path):
    diagnosis = staged(healthy, tmp_path)

    assert diagnosis.logs > 10
    assert diagnosis.findings == []
