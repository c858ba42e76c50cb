"""Follows the commands of docs/debugging.md, in a project whose startd really crashes.

Its "compiler" copies Debian's startd, or one in which `activate_claim` reads address 0.
"""

import re
import shutil
import signal
import subprocess

import pytest

from crosswind.model import shipped

from ..commands import BIN, command, environment
from .making import AARCH64, debians_package, elf, tiny_deb, upstream_release_dir

pytestmark = pytest.mark.slow

READ_ADDRESS_0 = bytes.fromhex("8b042500000000")
MAKEFILE = """\
BUILT = src/condor_startd.V6/condor_startd
condor_startd:
\tmkdir -p $(dir $(BUILT)) && cp objects/$$(cat ../startd.cpp) $(BUILT)
install: condor_startd
\tcp $(BUILT) release_dir/sbin
"""
#: What startd.cpp says in each commit. "typo" does not compile, and "foreign" gets exit status 2.
HISTORY = ["sound", "typo", "foreign", "sound", "crashing", "crashing"]


def make_project(folder):
    objects = folder / "build/objects"
    objects.mkdir(parents=True)
    startd = upstream_release_dir(debians_package()[1], folder / "build") / "sbin/condor_startd"
    symbols = subprocess.check_output(["nm", "-DC", startd], text=True)
    start = int(re.search(r"(\w+) T activate_claim\(", symbols)[1], 16)
    code = bytearray(startd.read_bytes())
    code[start : start + len(READ_ADDRESS_0)] = READ_ADDRESS_0
    shutil.copy(startd, objects / "sound")
    (objects / "crashing").write_bytes(code)
    (objects / "foreign").write_bytes(elf(AARCH64))
    (folder / "build/Makefile").write_text(MAKEFILE)


@pytest.fixture
def shell(tmp_path, scratch_cache):
    """Starts a script in the project."""
    who = {f"GIT_{role}_NAME": "Nobody" for role in ("AUTHOR", "COMMITTER")}
    env = environment(CROSSWIND_CACHE=str(scratch_cache.folder), EMAIL="nobody@lab.test", **who)
    env["PATH"] = f"{BIN}:{env['PATH']}:/usr/sbin"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}

    def start(script):
        # A background job inherits an ignored SIGINT, which Ctrl-C could then not deliver.
        argv = ["env", "--default-signal=INT", "bash", "-ec", script]
        return subprocess.Popen(argv, cwd=tmp_path, env=env, text=True, **pipes)

    return start


def test_the_page_leads_from_a_red_gate_to_a_backtrace_and_a_fixed_daemon(
    tmp_path, shell, scratch_cache
):
    page = (shipped.ROOT / "docs/debugging.md").read_text()
    blocks = re.findall(r"(?s)```sh\n(.*?)```", page)
    naming = blocks[0].splitlines()[0]

    def run(script, status=0, typed=""):
        with shell(f"{naming}\n{script}") as process:
            said = process.communicate(typed)[0]
        assert process.returncode == status, said
        return said

    make_project(tmp_path)
    run("git init -q")
    for number, source in enumerate(HISTORY):
        run(f"echo {source} >startd.cpp; git add *.cpp; git commit --allow-empty -m 'no. {number}'")
    run(f"git tag last-good HEAD~{len(HISTORY) - 1}; make -C build install")
    red, backtrace, hold, enter, pdb, more, count, builds, commits, fix = blocks

    assert "the startd died due to signal 11" in run(red, status=1)
    assert re.search(r"<signal handler called>\n#\d+ +activate_claim\(", run(backtrace))

    with shell(f"{naming}\nexec {hold}") as held:
        try:
            assert any("holding the lab" in line for line in held.stdout)
            assert "Total for all users: 1 jobs" in run(enter)
        finally:
            held.send_signal(signal.SIGINT)
            held.communicate()

    assert "(Pdb) 'on submit'" in run(pdb, status=1, typed="p f'on {lab.submit}'\nc\n")

    recording, reading = more.splitlines()
    run(recording, status=1)
    assert ".9618: Flags [S]" in run(reading)
    (usual,), (fuller,) = (tmp_path.glob(f"{out}/evidence/*/*/StartLog") for out in ("red", "more"))
    assert "Swap space" in fuller.read_text()
    assert "Swap space" not in usual.read_text()

    assert "failed in 3 of 3 repetitions" in run(count, status=1)
    assert "verdict differs is build/release_dir" in run(builds)

    judge = re.search(r"(?s)git bisect run (.*)git bisect reset", commits)[1]
    assert "objects/typo" in run(f"echo typo >startd.cpp; {judge}", status=125)
    assert "built for aarch64" in run(f"echo foreign >startd.cpp; {judge}", status=125)
    said = run(f"git checkout startd.cpp\n{commits}")
    assert re.search(r"is the first bad commit\n(.*\n){4} +no\. 4\n", said), said

    run("make -C build install; echo sound >startd.cpp")
    cached = sorted(scratch_cache.folder.glob("store/*"))
    run(fix)
    assert sorted(scratch_cache.folder.glob("store/*")) == cached


def test_backtrace_has_lines_from_a_package_of_debug_symbols(tmp_path, scratch_cache):
    (tmp_path / "startd.c").write_text(
        "static int lost(int *at) { return *at; }\nmain() { lost(0); }"
    )
    identity = "ab" * 20
    script = f"""gcc -std=c89 -g startd.c -o condor_startd -Wl,--build-id=0x{identity}
        objcopy --only-keep-debug condor_startd symbols; strip condor_startd"""
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True)
    deb = debians_package()[1]
    version = subprocess.check_output(["dpkg-deb", "--field", deb, "Version"], text=True).strip()
    files = {
        f"usr/lib/debug/.build-id/ab/{identity[2:]}.debug": (tmp_path / "symbols").read_bytes()
    }
    tiny_deb(tmp_path / "debs", "condor-dbgsym", version=version, files=files)
    shutil.copy(deb, tmp_path / "debs")
    options = ["--build=debs", "--replace=condor_startd", "--out=out", "-n0"]
    selection = ["-k", "activation_starts_one_starter and linux-x86_64"]

    ran = command(
        tmp_path, "crosswind", "run", *options, *selection, CROSSWIND_CACHE=scratch_cache.folder
    )

    assert re.search(r"#0 +lost \(.*\) at startd\.c:1", ran.result("ACT-01")["message"])
