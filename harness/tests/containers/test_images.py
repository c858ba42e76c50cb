"""Images made from roots, and images that users bring."""

import io
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from crosswind.builds.install.images import Images
from crosswind.builds.install.toolbox import FOLDER, add_toolbox, prepare_toolbox
from crosswind.builds.sources.image import read_survey
from crosswind.builds.sources.parsing import parse_builds, parse_source
from crosswind.builds.toxiproxy import prepare_toxiproxy
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.platforms import LINUX_I686, LINUX_X86_64
from crosswind.model.results import load_run
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.system.cache import Cache

from ..rootless.developer import COMMAND
from ..runtimes.subjects import debian, placement, subject_on

_RPM_SURVEY = """release_dir=/usr
class=2
libexec=/usr/libexec/condor
lib=/usr/lib
lib=/usr/lib64/condor
version=$CondorVersion: 24.0.3 2025-01-03 BuildID: 1 PackageID: 24.0.3-1 $
"""
# Leaves HTCondor, the libraries, dash as sh, and a resolver that would never ask the lab's DNS.
_STRIP = (
    "RUN sed -i /^condor:/d /etc/passwd /etc/group"
    " && echo 'hosts: files myhostname' >/etc/nsswitch.conf && rm -r /tmp /var/tmp /usr/local"
    " && find /usr/bin /usr/sbin ! -type d ! -name 'condor*' ! -name sh ! -name dash -delete"
)


@pytest.mark.parametrize("name", ["", "two words", "-x", "a/../b", "a?b", "a\nb", "żółć"])
def test_what_is_no_image_name_is_refused(name):
    with pytest.raises(UsageError, match="names no image"):
        parse_source(f"image:{name}")


def test_an_rpm_layout_is_read():
    build = read_survey("image:el9", "sha256:abc", _RPM_SURVEY)
    assert (build.platform, build.version, build.sha256) == (LINUX_X86_64, "24.0.3", "abc")
    assert (build.libexec, build.lib) == ("/usr/libexec/condor", "/usr/lib64/condor")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("class=2", "", "no x86_64 or i686 binary"),
        ("libexec=", "#", "no condor_shared_port"),
        ("$CondorVersion", "libssl.so.3: not found", "does not run .libssl.so.3"),
    ],
)
def test_an_unfit_image_is_refused_with_the_reason(old, new, complaint):
    with pytest.raises(UsageError, match=f"^image:el9: .*{complaint}"):
        read_survey("image:el9", "sha256:abc", _RPM_SURVEY.replace(old, new))


def test_the_toolbox_replaces_nothing_and_follows_no_link_out_of_the_root(tmp_path):
    toolbox, root, outside = tmp_path / "toolbox", tmp_path / "root", tmp_path / "outside"
    for folder in (toolbox / "bin", root / "usr/bin", outside):
        folder.mkdir(parents=True)
    for file in (toolbox / "bin/ip", toolbox / "bin/ls", root / "usr/bin/ls"):
        file.touch()
    for name in ("bin", "var"):
        (root / name).symlink_to(outside)
    add_toolbox(toolbox, root)
    assert list(outside.iterdir()) == []
    assert not (root / "usr/bin/ls").is_symlink()
    for link in ("usr/bin/ip", "usr/local/sbin/ls"):
        assert str((root / link).readlink()).startswith(f"/{FOLDER}/bin/")


@pytest.fixture
def cache(tmp_path):
    """For an image's copy, with what is slow to make taken from the usual cache."""
    usual, folder = Cache(), tmp_path / "cache"
    prepare_toolbox(LINUX_X86_64, usual, print), prepare_toxiproxy(usual, print)
    shutil.copytree(usual.folder / "refs", folder / "refs")
    (folder / "store").mkdir()
    for entry in usual.folder.glob("store/*"):
        (folder / "store" / entry.name).symlink_to(entry)
    yield Cache(folder)
    shutil.rmtree(folder)


@pytest.fixture
def derive(engine):
    """Builds an image on Debian's, as a user would, and gives the option that names it."""

    def build(name, *lines, platform=LINUX_X86_64):
        base = Images(engine, Cache(), print).of_build(debian(platform))
        dockerfile = io.BytesIO("\n".join([f"FROM {base}", *lines]).encode())
        engine.client.images.build(fileobj=dockerfile, tag=name, network_mode="none", forcerm=True)
        return f"image:{name}"

    return build


@pytest.mark.slow
def test_a_root_is_imported_once_and_another_root_anew(engine, tmp_path):
    said = []
    images = Images(engine, Cache(), said.append)
    builds = [replace(debian(), root=tmp_path / digest / "root") for digest in ("one", "two")]
    for build in builds:
        build.root.mkdir(parents=True)
        (build.root / "file").write_text(str(build.root))
    first, again, second = (images.of_build(builds[index]) for index in (0, 0, 1))
    assert (first == again != second, len(said)) == (True, 2)

    with pytest.raises(HarnessError, match="packing"):
        images.of_build(replace(debian(), root=builds[0].root / "file"))


@pytest.mark.slow
def test_a_users_image_runs_whatever_it_was_meant_to_start_as(derive, open_lab, cache, tmp_path):
    option = derive(
        "mine:1",
        "RUN echo mine >/etc/marker",
        *("USER nobody", 'ENTRYPOINT ["false"]', 'CMD ["--help"]', "EXPOSE 9618", "VOLUME /data"),
    )
    ((key, source),) = parse_builds([option]).items()
    assert key == ("candidate", LINUX_X86_64)
    build = source.prepare(LINUX_X86_64, cache, print)
    packaged = debian()
    assert (build.version, build.libexec) == (packaged.version, packaged.libexec)

    probe = ("sh", "-c", "cat /etc/marker; id -u; condor_version >/dev/null")
    assert open_lab().add("one", build=build).check(*probe) == "mine\n0\n"
    with subject_on(NamespaceNetwork(tmp_path), placement("one"), build) as without_an_engine:
        assert without_an_engine.host.check(*probe) == "mine\n0\n"


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["namespace", "container"])
def test_htcondor_and_a_shell_are_all_that_an_image_needs(derive, engine, cache, tmp_path, runtime):
    option = derive("stripped", _STRIP)
    listing = ["sh", "-c", "cd /usr/bin; echo *; cd /usr/sbin; echo *"]
    left = engine.client.containers.run("stripped", listing, network_mode="none", remove=True)
    assert [each for each in left.split() if not each.startswith(b"condor")] == [b"dash", b"sh"]

    tests = (
        "test_claimed_slot_names_its_holder_and_its_job or test_interface_is_chosen_by_address"
        " or test_client_machine_is_the_name_that_dns_gives"
    )
    run = ["run", "--build", option, "--runtime", runtime, "-k", f"({tests}) and not vm", "-n", "0"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROSSWIND_CACHE", str(cache.folder))
        subprocess.run([sys.executable, *COMMAND, *run, "--out", tmp_path / "out"], check=True)
    outcomes = [each.outcome for each in load_run(tmp_path / "out").results]
    assert outcomes.count("passed") >= 3


@pytest.mark.slow
def test_an_images_platform_is_that_of_its_htcondor(derive):
    assert parse_source(derive("old", platform=LINUX_I686)).platforms() == [LINUX_I686]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("removed", "complaint"),
    [
        ("/usr/sbin/condor_master", "no condor_master on its PATH"),
        ("/usr/bin/sh", "has no shell"),
    ],
)
def test_an_image_that_lacks_something_is_told_what(derive, removed, complaint):
    with pytest.raises(UsageError, match=complaint):
        parse_builds([derive("lacking", f"RUN rm {removed}")])


@pytest.mark.slow
def test_an_image_that_is_not_there_is_not_pulled(engine):
    with pytest.raises(UsageError, match="no such image; build it or pull it first"):
        parse_builds(["image:localhost/absent"])
