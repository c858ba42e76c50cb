import pytest

from crosswind.testing import EMPTY, IDLE, Submitted, always, eventually, has

pytestmark = [
    pytest.mark.network,
    pytest.mark.incident,
    pytest.mark.requirement("SIT-08"),
    pytest.mark.unstarted("submit", "execute"),
]


def forward_a_port(faults, node):
    nat = faults.nat(node, forward=node.dialect.port)
    node.configure(TCP_FORWARDING_HOST=nat.address, PRIVATE_NETWORK_NAME=node.name)
    node.configure(PRIVATE_NETWORK_INTERFACE=node.address)


def use_the_broker(faults, node):
    faults.nat(node)
    node.configure(CCB_ADDRESS="$(COLLECTOR_HOST)", PRIVATE_NETWORK_NAME=node.name)


def stay_public(faults, node):
    pass


@pytest.mark.parametrize(
    ("submit_way", "execute_way"),
    [
        (forward_a_port, stay_public),
        (use_the_broker, stay_public),
        (forward_a_port, forward_a_port),
        (forward_a_port, use_the_broker),
        pytest.param(use_the_broker, use_the_broker, marks=pytest.mark.applies(versions=">=25.13")),
    ],
)
def test_job_runs_from_behind_nat(lab, faults, execute, submit_way, execute_way):
    submit_way(faults, lab.submit)
    execute_way(faults, execute)
    lab.start()

    assert lab.submit.start_job().finish().starts == 1
    assert bool(lab.connections(at="CCB_REGISTER")) == (use_the_broker in (submit_way, execute_way))


@pytest.mark.applies(versions="<25.13")
def test_job_waits_unharmed_between_two_brokered_ends(lab, faults, execute):
    use_the_broker(faults, lab.submit)
    use_the_broker(faults, execute)
    lab.start()
    job = lab.submit.start_job()

    lab.manager.wait_for_log("negotiator", "Successfully matched")
    always(job.runs, EMPTY, seconds=5)
    assert job.ad() == has(JobStatus=IDLE)

    faults.heal_all()

    assert job.finish().starts == 1


@pytest.mark.config("manager", NEGOTIATOR_TIMEOUT=3)
def test_job_behind_bare_nat_waits_until_the_broker_is_used(lab, faults, execute):
    nat = faults.nat(lab.submit)
    lab.start()
    job = lab.submit.start_job()

    eventually(lambda: lab.connections(lab.manager, lab.submit))
    always(job.events, [Submitted], seconds=4)
    assert nat.hits()

    lab.submit.configure(CCB_ADDRESS="$(COLLECTOR_HOST)", PRIVATE_NETWORK_NAME="submit")
    faults.restart(lab.submit, "master")

    assert job.finish().starts == 1
