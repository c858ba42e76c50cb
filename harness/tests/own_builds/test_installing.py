"""Real builds, made from Debian's package, installed into real roots."""

import os

import pytest

from crosswind.builds.sources.parsing import parse_builds
from crosswind.model.errors import UsageError
from crosswind.model.platforms import LINUX_I686
from crosswind.system.cache import file_digest

from ..commands import crosswind
from .making import (
    debians_package,
    pack_deb,
    tiny_deb,
    unpack_deb,
    upstream_release_dir,
    upstream_tarball,
)

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def debian():
    return debians_package()


@pytest.fixture
def prepare(debian, scratch_cache):
    def only_build(path, base=None, progress=print):
        (((_, platform), source),) = parse_builds([str(path)], base).items()
        return source.prepare(platform, scratch_cache, progress)

    return only_build


@pytest.fixture
def tree(debian, tmp_path):
    return unpack_deb(debian[1], tmp_path / "tree")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def installed(build):
    status = (build.root / "var/lib/dpkg/status").read_text()
    return {line.split()[1] for line in status.splitlines() if line.startswith("Package:")}


def test_folder_of_packages_is_installed_in_isolation_and_once(
    debian, tree, tmp_path, prepare, scratch_cache
):
    edit(tree / "DEBIAN/control", "Depends: ", "Depends: site-library, ")
    probe = "readlink /proc/self/ns/net /proc/self/ns/pid >/seen; mknod /disk b 1 1 || true"
    edit(tree / "DEBIAN/postinst", "set -e", f"set -e\n{probe}")
    tiny_deb(tmp_path / "debs", "site-library", "all")
    tiny_deb(tmp_path / "debs", "minicondor", Depends="condor")
    pack_deb(tree, tmp_path / "debs/condor.deb")

    build = prepare(tmp_path / "debs")

    assert (build.version, build.libexec) == (debian[0].version, "/usr/libexec/condor")
    assert installed(build) & {"site-library", "minicondor"} == {"site-library"}
    ours = {os.readlink(f"/proc/self/ns/{kind}") for kind in ("net", "pid")}  # noqa: PTH115
    theirs = set((build.root / "seen").read_text().split())
    assert len(theirs - ours) == 2
    assert not (build.root / "disk").exists()
    assert not (debian[0].root / "seen").exists()
    assert prepare(tmp_path / "debs", progress=pytest.fail) == build

    crosswind("clean", "--builds", cwd=tmp_path, CROSSWIND_CACHE=scratch_cache.folder)
    assert not build.root.exists()
    assert debian[0].root.exists()


def test_missing_library_is_not_supplied_by_debians_htcondor(debian, tmp_path, prepare):
    release = upstream_release_dir(debian[1], tmp_path)
    for library in release.glob("lib/libclassad.so*"):
        library.unlink()
    with pytest.raises(UsageError, match=r"missing libraries on debian:trixie: libclassad\.so"):
        prepare(release)


@slow
def test_tarball(debian, tmp_path, prepare):
    path = upstream_tarball(debian[1], debian[0].version, tmp_path)
    build = prepare(path)
    assert (build.version, build.sha256) == (debian[0].version, file_digest(path))
    assert (build.release_dir, build.libexec) == ("/opt/condor", "/opt/condor/libexec/condor")
    assert "condor" not in installed(build)


@slow
def test_release_dir_is_known_by_its_content(debian, tmp_path, prepare):
    release = upstream_release_dir(debian[1], tmp_path)
    first = prepare(release)
    assert (first.libexec, first.lib) == ("/opt/condor/libexec", "/opt/condor/lib")
    (release / "sbin/condor_startd").touch()
    assert prepare(release) == first
    with (release / "sbin/condor_startd").open("ab") as startd:
        startd.write(b"rebuilt")
    assert prepare(release).sha256 != first.sha256


@slow
def test_package_for_i686_and_for_debians_testing_suite(prepare):
    reference, deb = debians_package("forky", LINUX_I686)
    build = prepare(deb)
    assert (build.platform, build.version) == (LINUX_I686, reference.version)
    assert build.sha256 == reference.sha256
    assert "forky" in (build.root / "usr/lib/os-release").read_text()


@slow
def test_base_overrides_the_stamp(debian, tmp_path, prepare):
    with pytest.raises(UsageError, match=r"missing libraries on debian:bookworm: .*GLIBC_2\.38"):
        prepare(upstream_release_dir(debian[1], tmp_path), "debian:bookworm")


@slow
def test_label_must_be_the_version_that_runs(debian, tmp_path, prepare):
    with pytest.raises(UsageError, match=f"labelled 99.0.1, but .* runs as {debian[0].version}"):
        prepare(upstream_tarball(debian[1], "99.0.1", tmp_path))


@slow
def test_further_dependency_is_fetched(tree, tmp_path, prepare):
    edit(tree / "DEBIAN/control", "Depends: ", "Depends: hello, ")
    assert "hello" in installed(prepare(pack_deb(tree, tmp_path / "condor.deb")))


@slow
def test_dependency_that_debian_lacks(tree, tmp_path, prepare):
    edit(tree / "DEBIAN/control", "Depends: ", "Depends: site-library (>= 7), ")
    with pytest.raises(UsageError, match=r"needs site-library \(>= 7\), .* give a folder"):
        prepare(pack_deb(tree, tmp_path / "condor.deb"))


@slow
def test_maintainer_script_that_fails(tree, tmp_path, prepare):
    edit(tree / "DEBIAN/postinst", "set -e", "echo no licence server; exit 7")
    with pytest.raises(UsageError, match=r"does not install .*no licence server"):
        prepare(pack_deb(tree, tmp_path / "condor.deb"))
