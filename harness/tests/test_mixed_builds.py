import pytest

from crosswind.model.errors import HarnessError
from crosswind.model.versions import promised_together

from .labs import built_lab


@pytest.mark.parametrize(
    ("versions", "promised"),
    [
        ([], True),
        (["23.9.6", "23.0.1"], True),
        (["25.14.1", "24.0.1"], True),
        (["9.0.17", "10.9.0"], True),
        (["23.9.6", "25.14.1"], False),
    ],
)
def test_only_neighbouring_major_versions_are_promised_to_mix(versions, promised):
    assert promised_together(versions) is promised


def test_moved_host_runs_the_other_build_with_its_address_and_files():
    with built_lab(changes={"worker": None}) as lab:
        node = lab.submit
        address, version, kept = node.address, node.version, f"{node.host.home}/spool/kept"
        node.host.write(kept, b"queue")
        node.host.check("chown", "condor", kept)

        lab.move(node, to="previous")

        assert version != node.version
        assert node.version in node.tool("condor_version")
        assert node.host.read(kept) == b"queue"
        assert node.host.check("stat", "-c", "%U", kept).strip() == "condor"
        assert node.address == address
        assert lab.manager.dial(node) == "refused"
        assert [build.name for build in lab.builds()] == ["candidate", "previous"]

        lab.start(node)
        with pytest.raises(HarnessError, match="stop it before the move"):
            lab.move(node, to="candidate")
