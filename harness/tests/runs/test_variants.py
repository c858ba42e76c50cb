"""Which variant and which platforms a test's lab gets. No daemon is started."""

import pytest

from ..commands import command
from .small import write_files

CATALOGUE = """
schema = 1
[requirements]
OWN-01 = { text = "t", source = "s", one_platform = true }
OWN-02 = { text = "t", source = "s" }
"""
ON_BOTH = """
    pytestmark = [*pytestmark[:2], pytest.mark.applies(platforms=LINUX)]

    @pytest.mark.requirement("OWN-01")
    def test_anywhere(crosswind_attempt): pass

    @pytest.mark.requirement("OWN-02")
    def test_on_each(crosswind_attempt): pass
"""


def run(folder, body, *arguments):
    write_files(folder, test_own=body)
    (folder / "own.toml").write_text(CATALOGUE)
    return command(folder, "crosswind", "run", ".", "-n0", "--out=out", *arguments)


def on_linux(ran):
    results = [each for each in ran.record["results"] if each["platform"].startswith("linux")]
    return {(each["requirement"], each["platform"].removeprefix("linux-")) for each in results}


@pytest.mark.parametrize(
    ("arguments", "platforms"),
    [
        (["--profile=release"], {"x86_64"}),
        (["--profile=release", "--require-platform=linux-i686"], {"x86_64", "i686"}),
        (["--profile=release", "-k", "test"], {"x86_64", "i686"}),
        (["--profile=nightly", "--network=ipv4"], {"x86_64", "i686"}),
        ([], {"x86_64", "i686"}),
    ],
)
def test_one_platform_row_is_spared_only_in_a_quick_profile(tmp_path, arguments, platforms):
    ran = run(tmp_path, ON_BOTH, "--requirements=own.toml", *arguments)

    assert ran.status == 0, ran.stdout
    everywhere = {("OWN-02", "x86_64"), ("OWN-02", "i686")}
    assert on_linux(ran) == everywhere | {("OWN-01", each) for each in platforms}


def test_marker_pins_what_it_names_and_the_rest_follows_the_run(tmp_path):
    body = """
        @pytest.mark.variant(network="dual")
        def test_pinned(crosswind_attempt):
            (host,) = crosswind_attempt.case.placements
            assert (host.network, host.security) == ("dual", "password")
    """
    assert run(tmp_path, body, "--network=ipv6", "--security=password").status == 0


def test_test_for_other_variants_is_neither_run_nor_required(tmp_path):
    body = """
        @pytest.mark.applies(networks=["ipv6", "dual"])
        def test_elsewhere(crosswind_attempt): assert False

        @pytest.mark.applies(securities=["idtokens"])
        def test_here(crosswind_attempt): pass
    """
    ran = run(tmp_path, body, "-k", "linux-x86_64")

    assert ran.status == 0
    assert [(each["outcome"], each["message"]) for each in ran.record["results"]] == [
        ("not-run", "the test is not for --network ipv4"),
        ("passed", ""),
    ]


@pytest.mark.parametrize(
    ("marker", "said"),
    [
        ('variant(network="ip6")', "variant: network: unknown value 'ip6'; did you mean 'ipv6'?"),
        ('variant(securty="ssl")', "variant: unknown value 'securty'; did you mean 'security'?"),
        ('variant("ipv6")', "variant: name each value"),
        ('applies(securities=["tls"])', "applies: securities: unknown value 'tls'"),
    ],
)
def test_bad_marker_stops_the_run(tmp_path, marker, said):
    ran = run(tmp_path, f"@pytest.mark.{marker}\ndef test_it(lab): pass")

    assert ran.status == 2
    assert said in ran.stdout + ran.stderr
