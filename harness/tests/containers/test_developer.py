"""From an empty cache to a verdict, for somebody who has an engine and no root."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from crosswind.builds.install import in_container as image_builder
from crosswind.builds.install.bootstrap import bootstrap
from crosswind.builds.install.images import Images
from crosswind.builds.toxiproxy import prepare_toxiproxy
from crosswind.model.platforms import LINUX_X86_64
from crosswind.model.results import load_run
from crosswind.system.cache import Cache, digest

from ..rootless.developer import COMMAND, UID, developer, succeed
from ..runtimes.subjects import debian

pytestmark = pytest.mark.slow

_BUILD = "from tests.runtimes.subjects import debian; print(debian().root)"
_IN_CONTAINERS = ("--runtime", "container")

# The engine has no network, so the stand-in for Debian's image brings its own package archive.
_ARCHIVE = """
mkdir /archive; cd /archive; cp /var/cache/apt/archives/*.deb .
apt-ftparchive packages . >Packages
apt-ftparchive -o APT::FTPArchive::Release::Codename=trixie release . >/tmp/Release
mv /tmp/Release .
cd /usr/local/bin
echo "#!/bin/sh
exec /usr/bin/mmdebstrap \\"\\$@\\" \\"deb [trusted=yes] copy:/archive ./\\"" >mmdebstrap
chmod +x mmdebstrap
"""


@pytest.fixture(scope="module")
def someone(machine):
    kept = os.getenv("CROSSWIND_TEST_HOME")
    with developer(prepare_toxiproxy(Cache(), print), kept_home=kept) as made:
        yield made


@pytest.fixture
def someone_without_namespaces(machine):
    with developer(prepare_toxiproxy(Cache(), print), subordinate_ids=False) as made:
        yield made


def test_smoke_passes_and_is_timed_against_namespaces(someone, engine, tmp_path, capsys):
    load = os.getloadavg()[0]
    succeed(someone.python(*COMMAND, "setup", *_IN_CONTAINERS))
    succeed(someone.python(*COMMAND, "run", *_IN_CONTAINERS, "--out", "smoke"))
    run = load_run(someone.home / "smoke")
    assert (run.verdict, run.profile, run.runtime) == ("pass", "smoke", "container")
    hit = {fault.kind for result in run.results for fault in result.faults if fault.hits}
    assert {"reset", "block", "dns_mismatch"} <= hit
    assert engine.client.containers.list(all=True) == []
    assert engine.client.volumes.list() == []

    for arguments in (["setup"], ["run", "--out", str(tmp_path)]):
        subprocess.run([sys.executable, *COMMAND, *arguments], check=True)
    usual = load_run(tmp_path)
    assert usual.runtime == "namespace"
    with capsys.disabled():
        print(
            f"\nsmoke: containers {run.seconds} s on {engine.description}, "
            f"namespaces {usual.seconds} s, ratio {run.seconds / usual.seconds:.2f}; "
            f"load average {load:.1f} beforehand"
        )


def test_with_no_way_to_build_both_remedies_are_given(someone_without_namespaces):
    done = someone_without_namespaces.python(*COMMAND, "setup")
    assert done.returncode == 3
    complaint = done.stdout.splitlines()[-1]
    assert "/etc/subuid" in complaint
    assert f"pulling {image_builder.IMAGE} failed" in complaint


def test_without_user_namespaces_a_root_is_built_in_a_container(someone_without_namespaces, engine):
    options = [
        "--include=condor,procps,iproute2,mmdebstrap,apt-utils,debian-archive-keyring",
        "--skip=essential/unlink",
        f"--customize-hook=chroot \"$1\" sh -ec '{_ARCHIVE}'",
    ]

    def make(folder):
        bootstrap("trixie", LINUX_X86_64, folder / "root", options, print)
        return {}

    entry = Cache().get(f"test-builder-{digest(*options)[:8]}", make)
    name = Images(engine, Cache(), print).of_build(replace(debian(), root=entry.folder / "root"))
    engine.client.api.tag(name, *image_builder.IMAGE.split(":"))
    try:
        root = Path(succeed(someone_without_namespaces.python("-c", _BUILD)).split()[-1])
    finally:
        engine.client.images.remove(image_builder.IMAGE)
    assert (root / "usr/sbin/condor_master").stat().st_uid == UID
    assert "\ncondor:" in (root / "etc/passwd").read_text()
    assert (root.parent / "condor.deb").exists()
