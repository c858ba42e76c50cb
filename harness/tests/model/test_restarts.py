from crosswind.condor.logs import LogLine
from crosswind.condor.restarts import Restart, parse_restarts


def test_each_promise_is_paired_with_the_next_start_of_its_own_program():
    log = [
        (0, 'Started DaemonCore process "/sbin/condor_startd", pid and pgroup = 24'),
        (10, "restarting /sbin/condor_startd in 2 seconds"),
        (11, 'Started process "/opt/plain", pid and pgroup = 30'),
        (13, 'Started DaemonCore process "/sbin/condor_startd", pid and pgroup = 31'),
        (14, "restarting /sbin/condor_startd in 3 seconds"),
    ]

    assert parse_restarts([LogLine(time, 1, text) for time, text in log]) == [
        Restart("/sbin/condor_startd", 2, 3),
        Restart("/sbin/condor_startd", 3, None),
    ]
