import os
import shutil
import subprocess
from pathlib import Path

import pytest

from crosswind.system.cache import Cache, digest

from ..own_builds.making import debians_package, pack_deb, unpack_deb

SOURCE = Path(__file__).with_name("mutate.c")
LIBRARY = "usr/lib/libmutate.so"


@pytest.fixture(scope="session")
def mutable_package():
    """Debian's package with mutate.c preloaded, which is inert until a MUTATION is set."""
    original, deb = debians_package()

    def make(folder):
        tree = unpack_deb(deb, folder / "tree")
        compiler = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-O1", "-Wall", "-Werror"]
        subprocess.run([*compiler, "-o", tree / LIBRARY, SOURCE], check=True)
        (tree / "etc/ld.so.preload").write_text(f"/{LIBRARY}\n")
        pack_deb(tree, folder / "condor.deb")
        shutil.rmtree(tree)
        return {}

    name = f"mutable-{digest(original.sha256, SOURCE.read_text())[:16]}"
    return Cache().get(name, make, needs=["condor.deb"]).folder / "condor.deb"
