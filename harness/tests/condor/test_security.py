"""Labs under each method of authentication: what they prove, and what they keep to themselves."""

import dataclasses
from contextlib import contextmanager

import pytest

from crosswind.builds.build import Build
from crosswind.condor.security import METHODS, lacks
from crosswind.condor.security.proof import methods_by_host
from crosswind.faults.faults import Faults
from crosswind.lab.evidence import collect_evidence
from crosswind.lab.lab import Lab
from crosswind.model.errors import HarnessError
from crosswind.model.platforms import LINUX_X86_64, WINDOWS_X86_64, Target
from crosswind.model.topology import load_topology
from crosswind.model.variants import Security, Variant
from crosswind.waiting.waits import eventually

from ..labs import lab_settings


@contextmanager
def lab_under(security):
    settings = dataclasses.replace(lab_settings(), variant=Variant(security=security))
    shape = load_topology("single", {"submit": None})
    with Lab(shape, settings.place(shape, Target(LINUX_X86_64)), settings) as lab:
        lab.build()
        yield lab


def build_with(root, names, platform=LINUX_X86_64):
    (root / "usr/lib64").mkdir(parents=True)
    (root / "usr/lib64/libcondor_utils_25_0_1.so").write_bytes(b"\0".join(names))
    return Build("mine", platform, "25.0.1", "", root)


def test_every_choice_has_a_method():
    assert tuple(METHODS) == Security.__args__


def test_build_lacks_only_the_method_whose_library_it_does_not_name(tmp_path):
    build = build_with(tmp_path, [b"libssl.so.3"])

    lacking = {method: lack for method in METHODS if (lack := lacks(build, method))}

    assert lacking == {"kerberos": "mine for linux-x86_64 was built without KERBEROS"}


def test_windows_build_has_only_tokens(tmp_path):
    build = build_with(tmp_path, [], WINDOWS_X86_64)

    assert [method for method in METHODS if not lacks(build, method)] == ["idtokens"]


def test_methods_are_read_only_from_the_ads_of_the_hosts_asked_for():
    ads = [
        {"CrosswindHost": "cm", "AuthenticationMethod": "FAMILY"},
        {"CrosswindHost": "worker", "AuthenticationMethod": "SSL"},
        {"CrosswindHost": "worker"},
        {"CrosswindHost": "submit", "AuthenticationMethod": "FS"},
        {"AuthenticationMethod": "SSL"},
    ]

    assert methods_by_host(ads, ["worker", "submit"]) == {"worker": {"SSL", ""}}


@pytest.mark.parametrize(("security", "wanted"), [("ssl", "SSL"), ("host", "no method")])
def test_lab_whose_daemons_use_another_method_is_an_error(security, wanted):
    with lab_under(security) as lab:
        for node in lab.nodes:
            node.configure(
                ALLOW_DAEMON="*",
                SEC_DEFAULT_AUTHENTICATION="REQUIRED",
                SEC_DEFAULT_AUTHENTICATION_METHODS="CLAIMTOBE",
            )

        with pytest.raises(HarnessError, match=f"worker .* by CLAIMTOBE, .* was to use {wanted};"):
            lab.start()


def test_lone_collector_that_cannot_use_the_method_is_an_error():
    with lab_under("ssl") as lab:
        lab.manager.configure(AUTH_SSL_SERVER_KEYFILE="/nowhere")

        with pytest.raises(HarnessError, match="nothing shows that cm authenticates by SSL"):
            lab.start(lab.manager)


def test_credentials_of_a_method_that_no_pool_uses_are_refused():
    with lab_under("host") as lab, pytest.raises(HarnessError, match="no pool uses kerberos"):
        Faults(lab).kdc_down()


@pytest.mark.parametrize(
    ("security", "secret"),
    [
        ("ssl", "security/host.key"),
        ("password", "passwords.d/POOL"),
        ("kerberos", "security/host.keytab"),
    ],
)
def test_secret_is_roots_alone_and_stays_out_of_the_evidence(security, secret, tmp_path):
    with lab_under(security) as lab:
        for node in lab.nodes:
            node.configure(ALL_DEBUG="D_SECURITY:2 D_FULLDEBUG")
        lab.start()
        host = lab.execute.host
        # A piece of the key itself, and not of what surrounds it in its file.
        content = host.read(path := f"{host.home}/{secret}")
        telling = content[
            {"ssl": slice(93, 125), "password": slice(32)}.get(security, slice(-20, -4))
        ]
        assert host.run(["cat", path], user="alice").status != 0
        collect_evidence(lab, tmp_path)

    kept = b"".join(each.read_bytes() for each in tmp_path.rglob("*") if each.is_file())
    assert security.upper().encode() in kept
    assert telling not in kept
    assert telling.hex().encode() not in kept


@pytest.mark.parametrize(("kind", "options"), [("kdc_down", {}), ("kdc_slow", {"seconds": 600})])
def test_fault_of_the_kdc_holds_up_tickets_until_it_is_healed(kind, options):
    def tickets():
        return len(lab.security.kerberos.kdc.log("ISSUE: "))

    with lab_under("kerberos") as lab:
        lab.start(lab.manager)
        faults, earlier = Faults(lab), tickets()

        with getattr(faults, kind)(**options) as fault:
            assert fault.hits() == 0
            lab.execute.start()
            fault.wait_for_hits(2)
            assert tickets() == earlier
            with pytest.raises(HarnessError, match="already down or slow"):
                faults.kdc_down()

        eventually(lab.execute.slots)
        assert tickets() > earlier
