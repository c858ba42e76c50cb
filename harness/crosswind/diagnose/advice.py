"""What to check for each cause."""

ADVICE = {
    "no-interface": (
        "Check that an interface is up and has an address before HTCondor starts, and that "
        "NETWORK_INTERFACE, ENABLE_IPV4 and ENABLE_IPV6 fit the addresses that it has."
    ),
    "dns-failing": (
        "Check the resolver and the route to it with `getent hosts $(hostname)`. "
        "NETWORK_HOSTNAME or NO_DNS avoids the look-up."
    ),
    "full-disk": "Free space under LOG, SPOOL and EXECUTE.",
    "no-free-port": "Widen LOWPORT and HIGHPORT, or their IN_ and OUT_ forms, or use shared port.",
    "hung-daemon": (
        "Read the daemon's last lines before the master killed it. Look for stalled storage, "
        "a hook or cron script that does not return, and slow DNS."
    ),
    "crash-loop": (
        "Read the daemon's own log just before each exit, and run it with `-f -t` to see what "
        "stops it. Check recent changes to its configuration and libraries."
    ),
    "daemon-exit": (
        "Read the daemon's own log just before the exit. After signal 9, check the kernel's log "
        "for the out-of-memory killer."
    ),
    "name-mismatch": (
        "Make the address's PTR record and that name's A record agree, as this host resolves "
        "them, then run condor_reconfig: verdicts are cached."
    ),
    "allow-mismatch": (
        "Compare the identity and address with this host's ALLOW and DENY lists for that level. "
        "A wildcard name needs a PTR record. `condor_ping -verbose` on the caller tries it."
    ),
    "flocking-refused": (
        "The other pool must accept the schedd's token and list it in ALLOW_ADVERTISE_SCHEDD; "
        "FLOCK_FROM works only where an ALLOW list uses it. The schedd must allow that pool's "
        "negotiator, and its two flock lists must be of one length. If this is the schedd's own "
        "pool, the same lists keep its jobs from running at all."
    ),
    "authentication-failed": (
        "Check that both ends share a method, and that the caller holds a token for the peer's "
        "TRUST_DOMAIN: `condor_token_list`, `condor_ping -verbose`."
    ),
    "collector-unreachable": (
        "Check that the collector runs, that COLLECTOR_HOST resolves to it on this host, and that "
        "firewalls let this host reach its port."
    ),
    "blocked-port": (
        "Open that port in that direction: inbound on the target, outbound on the caller, and on "
        "any firewall between them. If refused, also check that the daemon still listens there. "
        "Shared port needs only 9618; CCB serves a host that can accept no connection."
    ),
    "claim-reset": (
        "Read the execute host's StartLog and SharedPortLog at that time. If the request is not "
        "there, a firewall or NAT between the hosts reset it. If it is, look for PERMISSION "
        "DENIED, a bad reverse name for the submit host, or a startd that exited."
    ),
    "idle-claim": (
        "Look in the submit host's ShadowLog and SchedLog for failed connections to this host or "
        "a lost RELEASE_CLAIM. Also check keep_claim_idle, JOB_START_DELAY and MAX_JOBS_RUNNING."
    ),
    "lease-expired": (
        "Check whether the submit host was down or cut off for longer than JobLeaseDuration."
    ),
}
