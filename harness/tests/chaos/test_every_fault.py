"""Every fault that a test can apply can also be in a plan."""

import pytest

from crosswind.chaos.export import as_test
from crosswind.chaos.plan import load_plan, save_plan
from crosswind.faults import machines, names, packets, streams
from crosswind.testing import Cluster, Plan, ScheduledFault

from ..commands import command
from ..faults.reference import SHIPPED

NEEDED = {"host": "worker", "peer": "submit", "daemon": "startd", "amount": 50, "name": "a.b"}


@pytest.mark.parametrize("kind", SHIPPED)
def test_fault_survives_a_plans_file_and_its_exported_test(tmp_path, kind):
    keys = {key: value for key, value in NEEDED.items() if key in SHIPPED[kind].plan_keys()}
    if SHIPPED[kind].role == "submit":
        keys["host"] = "submit"
    plan = Plan(jobs=[Cluster()], faults=[ScheduledFault(kind=kind, at=1, **keys)])
    save_plan(plan, tmp_path / "plan.toml")
    exported = {}
    exec(as_test(plan), exported)

    assert load_plan(tmp_path / "plan.toml") == exported["PLAN"] == plan
    assert type(exported["PLAN"].faults[0].build(str)) is SHIPPED[kind]


@pytest.mark.parametrize(
    ("keys", "meant"),
    [
        (
            {"kind": "latency", "peer": "b", "amount": 500, "command": "441", "nth": 2},
            streams.Latency("a", "b", seconds=0.5, at=441, nth=2),
        ),
        ({"kind": "block", "peer": "b", "replies": True}, packets.Block("a", "b", how="refuse")),
        ({"kind": "block", "peer": "b", "ports": [1, 9]}, packets.Block("a", "b", ports=(1, 9))),
        ({"kind": "dns_failing", "seconds": 4}, names.DnsFailing(seen_by="a")),
        ({"kind": "dns_missing", "backward": False}, names.DnsMissing("a", reverse=False)),
        ({"kind": "dns_slow", "amount": 2000}, names.DnsSlow(seconds=2, seen_by="a")),
        ({"kind": "renumber", "dns": False}, machines.Renumber("a", dns=False)),
    ],
    ids=lambda each: each["kind"] if isinstance(each, dict) else "",
)
def test_plans_keys_give_the_fault_that_a_test_would_make(keys, meant):
    assert vars(ScheduledFault(host="a", **keys).build(str)) == vars(meant)


#: The kinds that neither the sweep nor a seed uses. A fault with `nth` waits for its hit.
RARE = {
    "names": [
        {"kind": "dns_mismatch", "host": "worker"},
        {"kind": "dns_wrong", "host": "cm"},
        {"kind": "dns_moved", "host": "cm", "peer": "submit"},
        {"kind": "dns_alias", "host": "worker", "name": "other.lab.test"},
        {"kind": "dns_missing", "host": "cm"},
        {"kind": "dns_slow", "host": "submit", "amount": 200},
    ],
    "packets": [
        {"kind": "nat", "host": "worker"},
        {"kind": "forget_idle", "host": "worker", "peer": "cm", "amount": 1},
    ],
    "machines": [
        {"kind": "restart", "host": "cm", "daemon": "negotiator"},
        {"kind": "link_down", "host": "worker"},
        {"kind": "renumber", "host": "worker"},
        {"kind": "full_disk", "host": "cm"},
    ],
    "vm": [{"kind": "pause", "host": "worker"}],
}

LOOKUPS = """
import time
from crosswind.testing import Workload

class Lookups(Workload):
    kind = "lookups"

    def run(self, lab):
        while sum(note.kind == "blow" for note in lab.notes) < 6:
            for name in ("cm.lab.test", lab.execute.address):
                lab.submit.host.run(["getent", "hosts", name])
            time.sleep(0.3)
"""


@pytest.mark.slow
@pytest.mark.parametrize("family", RARE)
def test_rare_faults_hit_and_heal_in_a_real_pool(tmp_path, family):
    faults = [
        ScheduledFault(**keys, at=4 * number, nth=1, seconds=2)
        for number, keys in enumerate(RARE[family])
    ]
    # Daemons look names up seldom, so a workload of the user's kind does it too.
    (tmp_path / "lookups.py").write_text(LOOKUPS)
    jobs, topology = [Cluster(at=4 * len(faults), seconds=1)], "vm" if family == "vm" else "single"
    save_plan(Plan(topology=topology, jobs=jobs, faults=faults), tmp_path / "p")
    with (tmp_path / "p").open("a") as plan:
        plan.write('workloads = [{ kind = "lookups" }]\n' * (family == "names"))

    done = command(
        tmp_path, "crosswind", "replay", "p", "--load=lookups.py", "--times=1", "--out=out"
    )

    assert done.status == 0, done.stdout + done.stderr
    assert done.result("INV-01")["trials"][0]["hits"] == len(faults)
