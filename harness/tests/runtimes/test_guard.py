"""What is meant for a host is refused on the machine that Crosswind runs on.

That machine is played by a throwaway host, which has this checkout's Python but namespaces and an
/etc of its own. A guard that failed would wreck only that.
"""

import os
import signal
import sys
from contextlib import closing
from pathlib import Path

import pytest

from crosswind.model.errors import HarnessError
from crosswind.runtimes.namespace.enclosure import Enclosure
from crosswind.system import programs
from crosswind.system.guard import REFUSAL, guard

_IDLE = ["sh", "-c", "echo; exec cat"]
_MACHINE = """
set -e
mount -n -t proc proc /proc
mount -n -t tmpfs layers "$0"
mkdir "$0/etc" "$0/work"
mount -n -t overlay -o "lowerdir=/etc,upperdir=$0/etc,workdir=$0/work" etc /etc
ip link add eth0 type veth peer name far
ip address add 192.0.2.1/24 dev eth0
ip link set eth0 up
sleep 900 &
echo
exec cat
"""
_SURVEY = "ip -4 -o address; cat /etc/resolv.conf /etc/hosts /etc/passwd; grep -s . /proc/*/comm"
# A host whose way in misses the namespaces that its arguments do not name.
_ASTRAY = """
import sys
from crosswind.model.errors import HarnessError
from crosswind.runtimes.linux_controls import LinuxControls
from crosswind.runtimes.linux_host import LinuxHost
from crosswind.system import programs

class Astray(LinuxHost):
    name, address = "astray", "10.77.1.1"
    def execute(self, argv, stdin, limit):
        done = programs.run(["unshare", *sys.argv[1:], *argv], stdin=stdin, deadline=limit)
        print(done.complaint)
        return done
    def close(self):
        pass

controls = LinuxControls(host := Astray())
for step in (host.settle, lambda: controls.set_link(up=False), controls._kill_everything):
    try:
        step()
    except HarnessError:
        pass
"""


@pytest.mark.parametrize("entered", ["", "--net --mount", "--pid --fork --mount", "--net -pf"])
def test_a_step_that_misses_one_of_its_namespaces_changes_nothing(entered, tmp_path):
    boot = ["sh", "-c", _MACHINE, str(tmp_path)]
    with closing(Enclosure("a throwaway machine", ["mount", "uts", "ipc"], boot)) as machine:
        inside = machine.enter("net", "mount", "uts", "ipc", "pid")
        # Nothing below runs unless the way into the throwaway machine works.
        inside += ["sh", "-c", guard("pid", "net", "mnt") + 'exec "$@"', "sh"]

        def survey():
            lines = programs.run([*inside, "sh", "-c", _SURVEY]).text.splitlines()
            return [line for line in lines if "/comm:" not in line or line.endswith(":sleep")]

        before = survey()
        assert any("192.0.2.1" in line for line in before)
        done = programs.run([*inside, sys.executable, "-c", _ASTRAY, *entered.split()], deadline=90)
        assert done.text.splitlines() == [REFUSAL] * 3, done.complaint
        assert survey() == before


def test_a_namespace_that_is_the_machines_own_is_not_entered():
    with closing(Enclosure("a router", [], _IDLE)) as router:
        assert programs.run([*router.enter("net"), "true"]).status == 0
        with pytest.raises(HarnessError, match=REFUSAL):
            router.enter("net", "mount")


def test_nothing_is_entered_once_its_process_has_gone():
    with closing(Enclosure("a host", [], _IDLE)) as host:
        pid, way_in = host.pid, host.enter("net", "pid")
        os.kill(pid, signal.SIGKILL)
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        assert Path(f"/proc/{pid}").exists(), "its number is still ours"
        assert programs.run([*way_in, "echo", "ran"]).stdout == b""
        with pytest.raises(HarnessError, match="a host is gone"):
            host.enter("net")
    with pytest.raises(HarnessError, match="a host is gone"):
        host.enter("net")
