"""What the tests of reconnection share."""

import pytest

from crosswind.testing import (
    Disconnected,
    Executing,
    Program,
    Reconnected,
    Submitted,
    Terminated,
    at_least,
    count,
    eventually,
)

RECONNECTED = [Submitted, Executing, Disconnected, Reconnected]

RECONNECTABLE = pytest.mark.config(
    # Until a starter's first update, 8 s in by default, its startd cannot say where it is.
    STARTER_INITIAL_UPDATE_INTERVAL=1,
    # Only at this level does a shadow say why it turns a transfer away.
    SHADOW_DEBUG="D_FULLDEBUG",
    FILESYSTEM_DOMAIN="shared",
)


def start_job_without_transfer(lab, execute, **options):
    """A job as on a shared file system, so that reconnection is tested apart from transfer."""
    return lab.submit.start_job(
        on=execute,
        executable=execute.install(Program("job")),
        remote_initialdir=f"{execute.host.scratch}/jobs",
        should_transfer_files="NO",
        transfer_executable=False,
        transfer_input_files=None,
        output=None,
        error=None,
        **options,
    )


def expect_termination(lab, job, *, after):
    """The job's events are `after` and then Terminated. Fails at the first that is not."""
    __tracebackhide__ = True
    wanted = [*after, Terminated]
    seen = eventually(job.events, count(at_least(len(wanted))))
    refusals = lab.submit.log("shadow", "transkey is invalid")
    assert seen == wanted, f"{job} had {seen} in place of {wanted}; the shadow said {refusals[:1]}"
