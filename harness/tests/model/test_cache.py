import multiprocessing
import os
import signal
import time

import pytest

from crosswind.system.cache import Cache


def make(folder):
    with (folder.parents[2] / "makings").open("a") as makings:
        makings.write("once\n")
    time.sleep(0.3)
    (folder / "file").write_text("whole")
    return {"version": "1"}


def die(folder):
    (folder / "file").write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)


def in_processes(cache, *makers):
    context = multiprocessing.get_context("fork")
    processes = [context.Process(target=cache.get, args=("recipe", maker)) for maker in makers]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def test_concurrent_builds_make_an_entry_once(tmp_path):
    assert in_processes(Cache(tmp_path), make, make, make) == [0, 0, 0]
    assert (tmp_path / "makings").read_text() == "once\n"


@pytest.mark.parametrize("cleaned", [False, True])
def test_killed_build_leaves_no_entry(tmp_path, cleaned):
    cache = Cache(tmp_path)
    assert in_processes(cache, die) == [-signal.SIGKILL]

    assert cache.find("recipe") is None
    if cleaned:
        assert cache.remove_abandoned() == [tmp_path / "staging/recipe"]
    assert (cache.get("recipe", make).folder / "file").read_text() == "whole"


def test_damaged_entry_is_made_again(tmp_path):
    cache = Cache(tmp_path)
    (cache.get("recipe", make, needs=["file"]).folder / "file").unlink()

    assert (cache.get("recipe", make, needs=["file"]).folder / "file").read_text() == "whole"


def test_root_with_a_truncated_library_is_made_again(tmp_path):
    def make_root(folder):
        (folder / "root/usr/lib").mkdir(parents=True)
        (folder / "root/usr/lib/libcondor.so").write_text("whole")
        return {"version": "1"}

    library = Cache(tmp_path).get("recipe", make_root).folder / "root/usr/lib/libcondor.so"
    library.write_text("wh")

    Cache(tmp_path).get("recipe", make_root)

    assert library.read_text() == "whole"
