"""The ways in which HTCondor is broken on purpose, each with the requirement that forbids it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mutant:
    suite: str
    name: str
    requirement: str
    #: For `--config`.
    config: str

    @property
    def is_a_setting(self):
        """Whether some line of configuration could do the same, even if a program is changed."""
        words = self.config.split()
        return words[0] != "MUTATION" or words[3] in ("knob", "unset", "ports")

    def __str__(self):
        return f"{self.suite}-{self.name}"


def code(mutation):
    """A change to a program, as mutate.c reads it."""
    return f"MUTATION = {mutation}"


_BY_SUITE = {
    "ads": [
        ("updates-half-as-often", "ADS-08", code("startd knob UPDATE_INTERVAL *2")),
        ("ads-expire-late", "ADS-11", code("collector knob CLASSAD_LIFETIME *4")),
        ("ads-expire-early", "ADS-11", code("collector knob CLASSAD_LIFETIME *0.5")),
        ("memory-one-short", "ADS-22", code("startd writes Memory +-1")),
    ],
    "matching": [
        ("default-arch-lost", "MATCH-01", "APPEND_REQUIREMENTS = TARGET.Arch =!= undefined"),
        ("one-file-system-assumed", "MATCH-08", "FILESYSTEM_DOMAIN = lab.test"),
        ("owner-becomes-nobody", "MATCH-09", "STARTER.UID_DOMAIN = elsewhere.test"),
        ("any-uid-domain-trusted", "MATCH-10", code("starter knob TRUST_UID_DOMAIN =1")),
    ],
    "claim": [
        ("match-times-out-early", "CLAIM-04", code("startd knob MATCH_TIMEOUT *0.5")),
        ("lease-doubled", "CLAIM-11", code("startd reads JobLeaseDuration *2")),
        ("leftovers-unused", "CLAIM-23", code("* knob CLAIM_PARTITIONABLE_LEFTOVERS =0")),
    ],
    "activate": [
        ("stdout-one-byte-short", "ACT-06", code("starter resizes *_condor_stdout +-1")),
        ("input-bit-flipped", "ACT-06", code("starter garbles * =65536")),
        ("least-lease-halved", "ACT-16", code("submit writes JobLeaseDuration *0.5")),
        ("one-exception-too-many", "ACT-20", code("schedd knob MAX_SHADOW_EXCEPTIONS +1")),
    ],
    "flocking": [
        ("flocks-at-once", "FLOCK-02", "MIN_FLOCK_LEVEL = 1"),
        ("increment-ignored", "FLOCK-04", code("schedd knob FLOCK_INCREMENT =1")),
        ("running-jobs-miscounted", "FLOCK-09", code("schedd writes RunningJobs *2")),
        ("any-schedd-admitted", "FLOCK-11", "COLLECTOR.ALLOW_ADVERTISE_SCHEDD = *"),
        ("dials-outside-port-range", "INC-C", code("* ports out +1000")),
    ],
    "network": [
        ("always-binds-all", "NET-06", code("* knob BIND_ALL_INTERFACES =1")),
        ("broker-redialled-early", "NET-08", code("* knob CCB_RECONNECT_TIME *0.5")),
        ("private-network-ignored", "NET-09", code("* unset PRIVATE_NETWORK_NAME")),
        ("reverse-name-believed", "NET-14", code("* skips forward-lookup")),
    ],
    "lifecycle": [
        ("back-off-too-steep", "LIFE-01", code("master knob MASTER_BACKOFF_FACTOR *1.5")),
        ("no-time-to-vacate", "LIFE-06", code("starter signal 15 =9")),
        ("address-file-left", "LIFE-10", code("* keeps *_address")),
        ("master-never-backs-off", "INC-E", code("master knob MASTER_BACKOFF_FACTOR =1")),
    ],
    "upgrade": [
        ("new-starter-halves-stdout", "UPG-02", code("starter resizes *_condor_stdout *0.5")),
    ],
}

MUTANTS = [Mutant(suite, *row) for suite, rows in _BY_SUITE.items() for row in rows]
