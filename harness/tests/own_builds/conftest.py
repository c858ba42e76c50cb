import shutil

import pytest

from crosswind.system.cache import Cache


@pytest.fixture
def scratch_cache(tmp_path):
    """Borrows the machine's Debian roots, and keeps what a test installs out of its cache."""
    usual, scratch = Cache(), Cache(tmp_path / "cache")
    for ref in usual.folder.glob("refs/*"):
        if not ref.name.startswith("own-"):
            name = ref.read_text()
            (scratch.subfolder("refs") / ref.name).write_text(name)
            (scratch.subfolder("store") / name).symlink_to(usual.folder / "store" / name)
    yield scratch
    # pytest keeps recent temporary folders, and each root takes 300 MB.
    shutil.rmtree(scratch.folder, ignore_errors=True)
