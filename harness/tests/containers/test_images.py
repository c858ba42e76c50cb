"""Images made from roots, and images that users bring."""

import io
from dataclasses import replace

import pytest

from crosswind.builds.install.images import Images
from crosswind.builds.sources.image import read_survey
from crosswind.builds.sources.parsing import parse_builds, parse_source
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.platforms import LINUX_I686, LINUX_X86_64
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.system.cache import Cache

from ..runtimes.subjects import debian, placement, subject_on

_RPM_SURVEY = """account=yes
release_dir=/usr
machine=62
libexec=/usr/libexec/condor
lib=/usr/lib
lib=/usr/lib64/condor
version=$CondorVersion: 24.0.3 2025-01-03 BuildID: 1 PackageID: 24.0.3-1 $
"""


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
        ("account=yes", "", "no account named condor"),
        ("machine=62", "machine=183", "no x86_64 or i686 binary"),
        ("libexec=", "#", "no condor_shared_port"),
        ("$CondorVersion", "libssl.so.3: not found", "does not run .libssl.so.3"),
    ],
)
def test_an_unfit_image_is_refused_with_the_reason(old, new, complaint):
    with pytest.raises(UsageError, match=f"^image:el9: .*{complaint}"):
        read_survey("image:el9", "sha256:abc", _RPM_SURVEY.replace(old, new))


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
def test_a_users_image_runs_whatever_it_was_meant_to_start_as(derive, open_lab, tmp_path):
    option = derive(
        "mine:1",
        "RUN echo mine >/etc/marker",
        *("USER nobody", 'ENTRYPOINT ["false"]', 'CMD ["--help"]', "EXPOSE 9618", "VOLUME /data"),
    )
    ((key, source),) = parse_builds([option]).items()
    assert key == ("candidate", LINUX_X86_64)
    build = source.prepare(LINUX_X86_64, Cache(tmp_path), print)
    packaged = debian()
    assert (build.version, build.libexec) == (packaged.version, packaged.libexec)

    probe = ("sh", "-c", "cat /etc/marker; id -u; condor_version >/dev/null")
    assert open_lab().add("one", build=build).check(*probe) == "mine\n0\n"
    with subject_on(NamespaceNetwork(tmp_path), placement("one"), build) as without_an_engine:
        assert without_an_engine.host.check(*probe) == "mine\n0\n"


@pytest.mark.slow
def test_an_images_platform_is_that_of_its_htcondor(derive):
    assert parse_source(derive("old", platform=LINUX_I686)).platforms() == [LINUX_I686]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("removed", "complaint"),
    [
        ("/usr/sbin/condor_master", "no condor_master on its PATH"),
        ("/usr/bin/ss /usr/bin/setpriv", "no setpriv, ss; install util-linux, iproute2"),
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
