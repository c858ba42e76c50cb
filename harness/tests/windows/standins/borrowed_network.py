"""A pytest plugin that gives each Linux `worker` the network settings of a Windows machine.

HTCondor reads them with the same code on both systems, so a test that they break is found here.
"""

from crosswind.condor.posix import PosixDialect
from crosswind.condor.windows import network_knobs

SPARE_PORT = 19618
usual_knobs = PosixDialect.knobs


def knobs(dialect):
    if dialect.host.name != "worker":
        return usual_knobs(dialect)
    dialect.port = SPARE_PORT
    return {**usual_knobs(dialect), **network_knobs(dialect.host.name, SPARE_PORT)}


PosixDialect.knobs = knobs
