import secrets

import pytest

from crosswind.testing import LINUX, Executing, Submitted, Terminated, all_have, eventually, has

from .handshakes import MANAGER_ONLY, REASONS_LOGGED, assert_kept_out, handshake

pytestmark = [
    pytest.mark.security,
    pytest.mark.variant(security="password"),
    pytest.mark.applies(platforms=LINUX),
    REASONS_LOGGED,
]

WRONG_PASSWORD = "Hash supplied by server doesn't match"


@pytest.mark.requirement("SEC-13")
@pytest.mark.topology("single", worker={"count": 2})
@pytest.mark.unstarted("worker-2")
def test_changed_password_spares_a_running_job_and_keeps_out_a_host_with_the_old_one(lab):
    forgotten = lab["worker-2"]
    job = lab.submit.start_job()
    job.wait_until_running()

    lab.security.password.change(*(node for node in lab.nodes if node is not forgotten))
    forgotten.start()

    assert_kept_out(forgotten, forgotten, "startd", WRONG_PASSWORD)
    assert job.finish().starts == 1
    assert job.events() == [Submitted, Executing, Terminated]

    lab.security.password.change(*lab.nodes)
    eventually(forgotten.slots, all_have(AuthenticationMethod="PASSWORD"))


@pytest.mark.requirement("SEC-14")
@MANAGER_ONLY
def test_password_file_that_condor_store_cred_writes_admits_its_host(lab, execute):
    def store(node, password):
        node.tool("condor_store_cred", "add", "-f", node.knob("SEC_PASSWORD_FILE"), "-p", password)

    password = secrets.token_hex(16)
    store(lab.manager, password)
    store(execute, password[:-1])

    assert handshake(execute, lab.manager) == has(admitted=False)
    lab.manager.wait_for_log("collector", "required authentication .* using PASSWORD")

    store(execute, password)
    assert handshake(execute, lab.manager) == has(admitted=True, method="PASSWORD")
