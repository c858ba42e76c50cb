import pytest

from crosswind.testing import LINUX, all_have, between, count, eventually, includes, matching

from .addresses import endpoint

pytestmark = pytest.mark.network

own_ports = pytest.mark.config(USE_SHARED_PORT=False)


@pytest.mark.requirement("NET-01")
def test_one_open_port_on_each_host_is_enough_for_a_job(lab, faults, execute):
    port = execute.dialect.port
    faults.block(None, execute, except_ports=port, how="refuse")
    faults.block(None, [lab.manager, lab.submit], except_ports=9618, how="refuse")
    assert lab.submit.dial(execute, 9619) == execute.dial(lab.submit, 9619) == "refused"

    assert lab.submit.start_job(on=execute).finish().starts == 1

    assert execute.slots() == all_have(MyAddress=matching(rf":{port}\?.*sock="))
    assert {each.port for each in lab.connections() if each.command is not None} == {9618, port}


@pytest.mark.requirement("NET-20")
@pytest.mark.config("submit", SHARED_PORT_PORT=9701)
@pytest.mark.config("execute", SHARED_PORT_PORT=9702)
def test_shared_port_can_be_moved(lab, execute):
    assert lab.submit.start_job(on=execute).finish().starts == 1

    used = {(each.target, each.port) for each in lab.connections() if each.command is not None}
    assert used == {(lab.manager.name, 9618), (lab.submit.name, 9701), (execute.name, 9702)}


@pytest.mark.requirement("NET-02")
@pytest.mark.unstarted("submit")
@pytest.mark.config(SSL_SKIP_HOST_CHECK=True)
def test_connection_that_names_no_daemon_reaches_the_collector(lab, execute):
    assert "shared_port" in lab.manager.daemons()

    slots = lab.submit.status("-pool", lab.manager.address_with(9618))

    assert slots == all_have(Machine=execute.fqdn)
    assert {each.endpoint for each in lab.connections(lab.submit, lab.manager)} == {""}


# On Windows the master adds its own pid to the default id, so no daemon can be given that id.
@pytest.mark.requirement("NET-02")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config("execute", STARTD_ARGS="-sock front", SHARED_PORT_DEFAULT_ID="front")
@pytest.mark.config(SSL_SKIP_HOST_CHECK=True)
def test_another_daemon_can_be_made_the_default(lab, execute):
    slots = lab.submit.status("-direct", f"<{execute.address_with(9618)}>")

    assert slots == all_have(Machine=execute.fqdn)


@pytest.mark.requirement("NET-03")
@own_ports
@pytest.mark.parametrize(
    ("inbound", "outbound"),
    [
        pytest.param(
            (20000, 20199),
            (20000, 20199),
            marks=pytest.mark.config(LOWPORT=20000, HIGHPORT=20199),
            id="one-range",
        ),
        pytest.param(
            (21000, 21099),
            (22000, 22199),
            marks=pytest.mark.config(
                IN_LOWPORT=21000, IN_HIGHPORT=21099, OUT_LOWPORT=22000, OUT_HIGHPORT=22199
            ),
            id="in-and-out",
        ),
    ],
)
def test_every_port_but_the_collectors_stays_in_its_range(lab, execute, inbound, outbound):
    job = lab.submit.start_job(on=execute)
    job.wait_until_running()
    # A shared machine has other programs' sockets too, and no firewall sees those on loopback.
    listening = {
        (node.name, each.port)
        for node in lab.nodes
        for each in node.host.sockets()
        if each.protocol == "tcp"
        and each.address not in ("127.0.0.1", "::1")
        and node.placement.runtime in ("namespace", "container")
    }
    job.finish()

    made = [each for each in lab.connections() if each.command is not None]
    dialled = {(each.target, each.port) for each in made}
    outside = {each for each in listening | dialled if each[1] != between(*inbound)}
    assert outside == {(lab.manager.name, 9618)}
    assert [each for each in made if each.source_port != between(*outbound)] == []


@pytest.mark.requirement("NET-04")
@own_ports
@pytest.mark.unstarted("execute")
@pytest.mark.config("execute", IN_LOWPORT=20000, IN_HIGHPORT=20001)
def test_range_that_is_too_small_is_named_in_the_log(lab, execute):
    execute.expect_exit("startd", "starter")
    lab.start(execute)
    job = lab.submit.start_job(on=execute)

    execute.wait_for_log("startd", r"(?i)failed to bind.*20000.*20001")

    assert job.runs() == []
    execute.stop()
    execute.configure(IN_HIGHPORT=20099)
    lab.start(execute)
    assert job.finish().starts == 1


@pytest.mark.requirement("SIT-03")
@pytest.mark.config(COLLECTOR_HOST="$(CONDOR_HOST):9700")
@pytest.mark.parametrize("_ports", ["shared", pytest.param("own", marks=own_ports)])
def test_every_address_can_be_dialled_when_the_manager_has_another_port(lab, execute, _ports):
    def daemon_ads():
        return lab.manager.status("-any", "-constraint", "MyAddress =!= undefined")

    assert lab.submit.start_job(on=execute).finish().starts == 1

    kinds = count(3, MyType="DaemonMaster") & count(1, MyType="Collector")
    ads = eventually(daemon_ads, kinds & count(1, MyType="Negotiator"))
    answers = {(ad["MyType"], *endpoint(ad)): lab.submit.dial(*endpoint(ad)) for ad in ads}
    assert answers == dict.fromkeys(answers, "connected")
    assert answers == includes(("Collector", lab.manager.address, 9700))
    assert lab.submit.dial(lab.manager, 9618) == "refused"
