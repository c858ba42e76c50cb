"""The suites: one for each behaviour, with a folder and a marker of its name."""

SUITES = {
    "ads": "a startd's ads reach the collector and stay true",
    "matching": "platforms and domains decide where a job runs",
    "claim": "claims are made, kept, reused and released",
    "activate": "activation, file transfer and reconnection",
    "flocking": "jobs cross from one pool to another",
    "network": "ports, addresses, CCB, names and authorisation",
    "security": "daemons and tools authenticate, and are admitted or kept out",
    "policy": "jobs are preempted, retired, suspended and drained, and users share a pool",
    "jobs": "a schedd keeps its queue: holding, spooling, parallel jobs and DAGs",
    "lifecycle": "the master starts, restarts and stops daemons",
    "timers": "real timers, changes of the date, and hosts that run out of something",
    "upgrade": "two builds in one lab",
    "chaos": "random overlapping faults",
    "sweep": "every fault at every protocol step",
    "soak": "a week of jobs and mild faults",
    "scale": "hundreds of hosts",
}
