"""Which variant and which platforms a test's lab gets. No daemon is started."""

import pytest

from crosswind.model.variants import Variant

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
#: No build's library has this name in it.
WITHOUT_KERBEROS = """
from crosswind.condor.security.kerberos import Kerberos
Kerberos.library = "libnothing-of-the-kind"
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

        @pytest.mark.variant(network="dual")
        def test_clashing(crosswind_attempt): assert False

        @pytest.mark.applies(securities=["kerberos"])
        def test_here(crosswind_attempt): pass
    """
    ran = run(tmp_path, body, "--security=kerberos", "-k", "linux-x86_64")

    assert ran.status == 0
    assert [(each["outcome"], each["message"]) for each in ran.record["results"]] == [
        ("not-run", "the test is not for --network ipv4"),
        ("not-run", Variant(network="dual", security="kerberos").clash),
        ("passed", ""),
    ]


@pytest.mark.parametrize(
    ("marker", "said"),
    [
        ('variant(network="ip6")', "variant: network: unknown value 'ip6'; did you mean 'ipv6'?"),
        ('variant(securty="ssl")', "variant: unknown value 'securty'; did you mean 'security'?"),
        ('variant(network="dual")\n@pytest.mark.applies(networks="ipv4")', "could never run"),
        ('variant("ipv6")', "variant: name each value"),
        ('applies(securities=["tls"])', "applies: securities: unknown value 'tls'"),
    ],
)
def test_bad_marker_stops_the_run(tmp_path, marker, said):
    ran = run(tmp_path, f"@pytest.mark.{marker}\ndef test_it(lab): pass")

    assert ran.status == 2
    assert said in ran.stdout + ran.stderr


MIXED = """
schema = 1
[pools.p]
[hosts]
cm = { pool = "p", roles = ["manager", "submit"] }
worker = { pool = "p", roles = ["execute"], network = "ipv4" }
"""


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "--network=ip6"], "--network: unknown value 'ip6'; did you mean 'ipv6'?"),
        (["chaos", "--security="], "--security: unknown value ''"),
        (["run", "--security=ssl", "--require-platform=windows-x86_64"], "only IPv4 and IDTOKENS"),
        (["run", "--network=dual", "--security=kerberos"], "Kerberos fails over IPv6"),
        (["up", "mixed.toml", "--check", "--network=ipv6"], "they cannot talk"),
        (["run", "test_own.py", "-n0", "--network=ipv6"], "they cannot talk"),
        (["replay", "plan.toml", "--network=ipv6"], "they cannot talk"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, arguments, said):
    (tmp_path / "mixed.toml").write_text(MIXED)
    plan = f'schema = 1\ntopology = "{tmp_path}/mixed.toml"\njobs = [{{ host = "cm" }}]\n'
    (tmp_path / "plan.toml").write_text(plan)
    write_files(tmp_path, test_own='@pytest.mark.topology("mixed.toml")\ndef test_it(lab): pass')
    ran = command(tmp_path, "crosswind", *arguments)

    assert ran.status == 2
    assert said in ran.stdout + ran.stderr


def test_record_has_each_results_variant_and_an_id_may_name_one(tmp_path):
    body = """
        def test_free(crosswind_attempt): pass

        @pytest.mark.variant(security="idtokens")
        def test_pinned(crosswind_attempt): pass
    """
    write_files(tmp_path, test_own=body)
    ids = ["free[linux-x86_64]", "free[linux-x86_64+dual]", "pinned[linux-x86_64]"]
    tests = [f"test_own.py::test_{each}" for each in ids]
    ran = command(tmp_path, "crosswind", "run", *tests, "-n0", "--security=ssl", "--out=out")

    assert ran.status == 0
    assert ran.record["variant"] == {"security": "ssl"}
    assert {each["test"]: each["variant"] for each in ran.record["results"]} == {
        tests[0]: {"security": "ssl"},
        tests[1]: {"network": "dual", "security": "ssl"},
        tests[2]: {},
    }


@pytest.mark.parametrize(("option", "status"), [("--security=kerberos", 3), ("--network=ipv4", 0)])
def test_method_that_the_build_lacks_is_owed_only_if_the_user_asked(tmp_path, option, status):
    (tmp_path / "conftest.py").write_text(WITHOUT_KERBEROS)
    body = """
        @pytest.mark.variant(security="kerberos")
        def test_kerberos(lab): pass

        def test_other(crosswind_attempt): pass
    """
    ran = run(tmp_path, body, option, "-k", "linux-x86_64")

    assert ran.status == status
    result = ran.result("test_kerberos")
    assert result["outcome"] == "not-run"
    assert result["message"] == "debian:trixie for linux-x86_64 was built without KERBEROS"
