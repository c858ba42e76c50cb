"""How the tests of this suite see a handshake, and a refusal."""

import re

import pytest

from crosswind.testing import EMPTY, always

#: At their usual level, daemons log that an authentication failed, but not why.
REASONS_LOGGED = pytest.mark.config(ALL_DEBUG="D_SECURITY")
MANAGER_ONLY = pytest.mark.unstarted("submit", "execute")

_FIELDS = {
    "method": "Authenticat(?:ed using|ion)",
    "identity": "Remote Mapping",
    "encryption": "Encryption",
    "integrity": "Integrity",
}


def handshake(client, server, command="DAEMON", *, daemon="collector", user=None, **knobs):
    """What condor_ping makes of a level or a command. `knobs` are for that tool alone."""
    done = client.try_tool(
        *("condor_ping", "-verbose", "-address", server.address_file(daemon)[0], command),
        user=user,
        env={f"_CONDOR_{name}": str(value) for name, value in knobs.items()},
    )
    said = done.stdout + done.stderr
    found = {name: re.search(rf"(?m)^{label}: +(\S+)", said) for name, label in _FIELDS.items()}
    fields = {name: match[1] for name, match in found.items() if match}
    return {"admitted": done.status == 0, **fields, "said": said}


def assert_kept_out(execute, witness, daemon, reason):
    """The daemon on `witness` gives this reason, and the collector has no slot of `execute`."""
    witness.wait_for_log(daemon, reason)
    always(execute.slots, EMPTY, seconds=2)
