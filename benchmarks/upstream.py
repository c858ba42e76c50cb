"""Upstream's own test harness, Ornithology, from Debian's source package, put on a lab's host."""

import subprocess
import tarfile
import tempfile
from pathlib import Path

from crosswind.builds.install.bootstrap import KEYRING
from crosswind.runtimes.host import Host
from crosswind.system.cache import Cache, file_digest

_PACKAGE = "/src/condor_tests/ornithology/"
_FOLDER = "/opt/upstream"
#: Debian's paths, without its security settings, which admit no ordinary user's daemons.
_CONFIG = b"""
include : /etc/condor/condor_config
LOCAL_CONFIG_DIR =
CONDOR_HOST = $(FULL_HOSTNAME)
use SECURITY : user_based
"""


def _download(source_line: str, folder: Path) -> Path:
    """With an apt state of its own, so that this machine's stays as it is."""
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "sources.list").write_text(source_line)
    options = {
        "Dir::State": folder,
        "Dir::Cache": folder,
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Acquire::Check-Valid-Until": "false",
    }
    apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in options.items())]
    for step in (["update"], ["source", "--download-only", "--tar-only", "condor"]):
        subprocess.run([*apt, *step], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return next(folder.glob("condor_*.orig.tar.*"))


def _modules(host: Host) -> list[Path]:
    """From the mirror and the suite that the host's own HTCondor came from."""
    _, mirror, suite, *_ = host.read("/etc/apt/sources.list").decode().split()

    def make(entry: Path) -> dict[str, str]:
        with tempfile.TemporaryDirectory() as folder:
            line = f"deb-src [signed-by={KEYRING}] {mirror} {suite} main\n"
            tarball = _download(line, Path(folder))
            with tarfile.open(tarball) as archive:
                for member in archive:
                    _, inside, name = member.name.partition(_PACKAGE)
                    if inside and "/" not in name and (file := archive.extractfile(member)):
                        (entry / name).write_bytes(file.read())
            return {"sha256": file_digest(tarball)}

    return list(Cache().get(f"ornithology-{suite}", make).folder.glob("*.py"))


def install(host: Host) -> None:
    host.make_folders(_FOLDER, f"{_FOLDER}/ornithology")
    # `__init__` adds only the pytest fixtures, and a host has no pytest.
    for module in (each for each in _modules(host) if each.stem != "__init__"):
        host.write(f"{_FOLDER}/ornithology/{module.name}", module.read_bytes())
    host.write(f"{_FOLDER}/condor_config", _CONFIG)
    program = Path(__file__).with_name("personal_pool.py")
    host.write(f"{_FOLDER}/{program.name}", program.read_bytes())


def one_job_seconds(host: Host) -> float:
    """Without the interpreter's start and its imports, as Crosswind's own time is."""
    argv, env = ["python3", "personal_pool.py"], {"CONDOR_CONFIG": f"{_FOLDER}/condor_config"}
    done = host.run(argv, user=host.user, env=env, cwd=_FOLDER, deadline=180)
    if done.status:
        raise SystemExit(f"Ornithology failed: {done.stderr}")
    return float(done.stdout.split()[-1])
