"""`--config` and `--set`, as the candidate's own `condor_config_val` reads them."""

import pytest

from crosswind.condor.site_settings import Setting, setting_records, sort_out, timers_in_force
from crosswind.model.errors import UsageError
from crosswind.model.site_config import load_site_config

from ..labs import lab_settings

POLICY = """\
# Ours
START = TARGET.Owner =!= undefined && \\
    true
if version >= 24.0
    TOO_NEW = 1
endif
TRANSFORM @=end
  LOG = is text here
  SET A 1
@end
ALLOW_READ = $(ALLOW_READ) monitor
NEGOTIATOR_INTERVAL = 60
MAX_JOBS_RUNNING : 50
"""


@pytest.fixture
def file(tmp_path):
    def write(text, name="site.conf"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(tmp_path / name)

    return write


def by_role(*options, knobs=()):
    return lab_settings(load_site_config(list(map(str, options)), knobs)).site_settings_by_role()


def kept(settings):
    return {each.knob: each.value for each in settings if each.fate == "kept"}


def read(*options):
    return kept(by_role(*options)["execute"])


def fates(**values):
    settings = [Setting(knob, value, "site.conf", value) for knob, value in values.items()]
    return {each.knob: each.fate for each in sort_out(settings)}


def test_policy_reaches_the_hosts_as_htcondor_reads_it(file):
    assert read(file(POLICY)) == {
        "START": "TARGET.Owner =!= undefined && true",
        "TRANSFORM": "LOG = is text here\nSET A 1",
        "ALLOW_READ": "* monitor",
        "NEGOTIATOR_INTERVAL": "60",
        "MAX_JOBS_RUNNING": "50",
    }


@pytest.mark.parametrize(
    "text", ["A=1\n", f"# Universität\n{POLICY}", "# Universität\nA = 1\n"], ids=range(3)
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_the_way_a_file_was_saved_makes_no_difference(file, text, encoding):
    saved = file(text.replace("\n", "\r\n").encode(encoding), "saved")
    assert load_site_config([saved]).sha256 == load_site_config([file(text)]).sha256


def test_roles_choose_hosts_and_later_layers_build_on_earlier_ones(file):
    options = [file("A = all", "a"), f"Execute={file('A = $(A) ep', 'b.sh')}"]
    found = by_role(*options, knobs=["execute:a=$(A) set", "Submit: B = x=y"])

    assert kept(found["manager"]) == {"A": "all"}
    assert kept(found["submit"]) == {"A": "all", "B": "x=y"}
    assert list(kept(found["execute"]).values()) == ["all ep set"]


def test_folder_is_read_as_htcondor_reads_config_d(file, tmp_path):
    for name in ("20-b", "10-a", "10-a~", ".swp", "10-a.dpkg-old", "20-b.bak", "env.sh"):
        file(f"A = $(A) {name}", f"my site, 2/{name}")
    assert read(tmp_path / "my site, 2") == {"A": "10-a 20-b 20-b.bak"}


def test_copy_of_a_whole_etc_condor(file, tmp_path):
    root = "LOCAL_CONFIG_DIR = /etc/condor/config.d\nLOCAL_CONFIG_FILE = $(CONFIG_ROOT)/local\nA=1"
    file(root, "etc/condor_config")
    file("A = $(A) 2\ninclude ifexist : $(CONFIG_ROOT)/more/x", "etc/config.d/10-site")
    file("A = $(A) 3", "etc/more/x")
    file("A = $(A) 4", "etc/local")
    file(b"\0key", "etc/passwords.d/POOL")

    assert read(tmp_path / "etc") == {"A": "1 2 3 4"}


def test_included_files(file, tmp_path):
    file("B = 2", "site/beside")
    file("C = 3", "far/away")
    text = f"FAR = {tmp_path}/far\ninclude : beside\ninclude : $(FAR)/away\ninclude ifexist : /no"

    assert read(file(text, "site/main")) == {"FAR": f"{tmp_path}/far", "B": "2", "C": "3"}


def test_included_command_runs_only_in_the_sandbox(file, tmp_path):
    file("private", "unnamed")
    script = f"#!/bin/sh\ntouch {tmp_path}/ran\necho SAW = $(ls {tmp_path})\necho ON = $(uname -n)"

    found = read(file(f"include command : {file(script, 'make')}"))

    assert found == {"SAW": "make ran site.conf", "ON": "cm"}
    assert not (tmp_path / "ran").exists()


def test_setting_for_one_daemon_stays_with_that_daemon(file):
    found = read(file("if $(IsStartd)\nA = 1\nendif\nB = 2"))
    assert found == {"STARTD.A": "1", "B": "2"}


def test_role_template_keeps_its_security_policy(file):
    found = by_role(file("use ROLE: get_htcondor_submit"))["submit"]

    assert kept(found)["SEC_DEFAULT_AUTHENTICATION_METHODS"] == "IDTOKENS, FS"
    assert kept(found)["ALLOW_WRITE"] == "condor@$(TRUST_DOMAIN) *"
    assert {each.knob for each in found if each.fate != "kept"} == {"DAEMON_LIST", "TRUST_DOMAIN"}


def test_where_the_real_pool_lives_is_left_out():
    found = fates(condor_host="cm.site.test", **{"Schedd.Spool": "/big"}, LOG_ON="$(SPOOL)")
    assert list(found.values()) == ["left out", "left out", "kept"]


def test_what_needs_a_daemon_or_host_that_is_left_out_is_dangling():
    found = fates(
        DAEMON_LIST="MASTER, SCHEDD, SHARED_PORT, HAD",
        CONDOR_HOST="cm.site.test:9618",
        MASTER_NEGOTIATOR_CONTROLLER="had",
        HAD_PORT="51450",
        PORTS="$(had_port)",
        ALLOW_NEGOTIATOR="condor@CM.site.test",
        ALLOW_WRITE="$(CONDOR_HOST) *.site.test",
        SHARED_PORT_PORT="9620",
        HADOOP="1",
    )
    assert list(found.values()) == [*["left out"] * 2, *["dangling"] * 4, *["kept"] * 3]


def test_record_has_the_timers_in_force_and_what_was_left_out(file):
    text = "negotiator_interval = 60\nSPOOL = /big"
    found = by_role(file(text), knobs=["execute:UPDATE_INTERVAL=5 * $(MINUTE)"])

    timers = {(each.knob, each.value): each.hosts for each in timers_in_force(found, "short")}
    assert ("NEGOTIATOR_INTERVAL", 1) not in timers
    assert timers["NEGOTIATOR_INTERVAL", 60] == timers["SCHEDD_INTERVAL", 5] == []
    assert timers["UPDATE_INTERVAL", 300] == ["execute"]
    assert timers["UPDATE_INTERVAL", 2] == ["manager", "submit"]
    assert [each.knob for each in setting_records(found) if each.fate == "left out"] == ["SPOOL"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A = 1\nSTART True", "line 2: .* refuses 'START True'"),
        ("opsys = WINDOWS", "may not imitate a platform"),
        ("include : /no/such", "line 1: .*can't open file /no/such"),
        ("\nif true\nA = 1", "endif"),
        ("A = 1".encode("utf-16-le"), "save it as UTF-8"),
        pytest.param("#" * 2**21, "past the limit of 1 MiB", id="huge"),
    ],
)
def test_bad_file_is_refused_with_its_line(file, text, cause):
    with pytest.raises(UsageError, match=f"site.conf: .*{cause}"):
        read(file(text))


def test_bad_file_in_a_folder_is_named(file, tmp_path):
    file("A = 1", "10-good")
    file("A = 1\nuse POLICY : Nonesuch", "20-bad")
    with pytest.raises(UsageError, match=r"20-bad: line 2: .*does not recognise Nonesuch"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("options", "knobs", "cause"),
    [
        (["exectue=a"], [], "did you mean 'execute'"),
        (["submit="], [], "no file"),
        (["absent"], [], "No such file"),
        (["/dev/zero"], [], "past the limit of 1 MiB"),
        ([], ["START"], "KNOB=VALUE"),
        ([], ["A=1\nB=2"], "on one line"),
        ([], ["sumbit:A=1"], "did you mean 'submit'"),
    ],
)
def test_bad_option(options, knobs, cause):
    with pytest.raises(UsageError, match=cause):
        load_site_config(options, knobs)
