"""The markers, and their help."""

SUITES = {
    "ads": "a startd's ads reach the collector and stay true",
    "matching": "platforms and domains decide where a job runs",
    "claim": "claims are made, kept, reused and released",
    "activate": "activation, file transfer and reconnection",
    "flocking": "jobs cross from one pool to another",
    "network": "ports, addresses, CCB, names and authorisation",
    "lifecycle": "the master starts, restarts and stops daemons",
    "incident": "symptoms reported from real pools, and real defects",
    "upgrade": "two builds in one lab",
    "chaos": "random overlapping faults",
    "sweep": "every fault at every protocol step",
    "scale": "hundreds of hosts",
}

MARKERS = [
    *(f"{name}: {text}" for name, text in SUITES.items()),
    "requirement(*ids): the rows of the catalogue that the test checks",
    "topology(name_or_file, **hosts): the lab's shape; a host's dict changes it, None removes it",
    "config(*hosts_or_roles, **knobs): HTCondor configuration, for every host if none is named",
    "applies(platforms=, runtimes=, versions=): what the test is for; elsewhere it is not run",
    "unstarted(*hosts_or_roles): leaves HTCondor stopped there, or everywhere, until lab.start()",
    "vm: also runs with the execute host in the i686 VM, and on the site's Linux machines",
]
