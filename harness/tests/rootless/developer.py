"""A developer who is not root, made without touching this machine's accounts."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from crosswind.system.guard import guard

from ..containers.engine import GROUP

UID = 4243
COMMAND = ("-c", "import sys; from crosswind.cli.main import main; sys.exit(main())")

# In a mount namespace of its own. Python and the checkout may lie in root's home, so a folder
# that the developer could not enter is replaced by one that holds only what is needed of it.
_BECOME = f"""{guard("mnt")}
set -e
mask=$(umask)
umask 022
home=$1 ranges=$2
shift 2
mkdir -p "$home/.machine"
mount -n -t tmpfs -o mode=700 machine "$home/.machine"
mkdir "$home/.machine/etc" "$home/.machine/work"
layers=lowerdir=/etc,upperdir=$home/.machine/etc,workdir=$home/.machine/work
mount -n -t overlay -o "$layers" etc /etc
echo "developer:x:{UID}:{UID}::$home:/bin/sh" >>/etc/passwd
echo "developer:x:{UID}:" >>/etc/group
echo "$ranges" | tee /etc/subuid >/etc/subgid
while [ "$1" != -- ]; do
    closed=$1 wanted=$2
    shift 2
    [ -d "$home/.machine/$closed" ] || {{
        mkdir -p "$home/.machine/$closed"
        mount -n --rbind "$closed" "$home/.machine/$closed"
        mount -n -t tmpfs -o mode=755 open "$closed"
    }}
    mkdir -p "$wanted"
    mount -n --rbind "$home/.machine/$wanted" "$wanted"
done
shift
umask $mask
exec setpriv --reuid={UID} --regid={UID} --groups={GROUP} "$@"
"""


@dataclass(frozen=True)
class Developer:
    home: Path
    #: Whether /etc/subuid gives the developer further ids, as `useradd` does.
    subordinate_ids: bool

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        """Python, with both streams on one pipe. The only engine is one that a test has started."""
        ranges = "developer:300000:65536" if self.subordinate_ids else ""
        needed = {Path(sys.base_prefix), Path(sys.prefix), Path(__file__).parents[3]}
        doors = [
            str(each)
            for wanted in sorted(needed)
            for closed in [p for p in wanted.parents if not p.stat().st_mode & stat.S_IXOTH][-1:]
            for each in (closed, wanted)
        ]
        become = ["unshare", "--mount", "sh", "-c", _BECOME, "become", str(self.home), ranges]
        return subprocess.Popen(
            [*become, *doors, "--", sys.executable, *arguments],
            env={
                "HOME": str(self.home),
                "PATH": f"{self.home}/bin:/usr/local/bin:/usr/bin:/bin",
                "DOCKER_HOST": os.getenv("DOCKER_HOST", f"unix://{self.home}/no-engine"),
                "PYTHONPATH": str(Path(__file__).parents[2]),
            },
            cwd=self.home,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            umask=0o077,  # As on many shared machines.
        )

    def python(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        with self.start(*arguments) as process:
            try:
                said, _ = process.communicate(timeout=3600)
            finally:
                process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, said)


def succeed(done: subprocess.CompletedProcess[str]) -> str:
    assert done.returncode == 0, done.stdout[-4000:]
    return done.stdout


@contextmanager
def developer(
    toxiproxy: Path, *, subordinate_ids: bool = True, kept_home: str | None = None
) -> Iterator[Developer]:
    """With an empty cache, unless `kept_home` has one from an earlier time.

    The Toxiproxy server is on PATH, to spare a second compilation.
    """
    with tempfile.TemporaryDirectory(prefix="crosswind-developer-") as name:
        home = Path(kept_home or name).absolute()
        (home / "bin").mkdir(parents=True, exist_ok=True)
        shutil.copy(toxiproxy, home / "bin")
        os.chown(home, UID, UID)
        yield Developer(home, subordinate_ids)
