"""The markers, and their help."""

import pytest

from crosswind.model.suites import SUITES

MARKERS = [
    *(f"{name}: {text}" for name, text in SUITES.items()),
    "incident(case=, ticket=, finding=): stages a symptom from a real pool, or a real defect",
    "requirement(*ids): the rows of the catalogue that the test checks",
    "topology(name_or_file, **hosts): the lab's shape; a host's dict changes it, None removes it",
    "config(*hosts_or_roles, **knobs): HTCondor configuration, for every host if none is named",
    "applies(platforms=, runtimes=, versions=, fixed_in=, networks=, securities=, timers=): "
    "what it is for",
    "variant(network=, security=, timers=): pins the lab's variant; the rest follows the run",
    "unstarted(*hosts_or_roles): leaves HTCondor stopped there, or everywhere, until lab.start()",
    "pool_time: skips the time in which the test only waits, where that can be done",
    "vm: also runs with the execute host in the i686 VM, and on the site's Linux machines",
]


def declare_markers(config: pytest.Config) -> None:
    for line in MARKERS:
        if line not in config.getini("markers"):
            config.addinivalue_line("markers", line)
