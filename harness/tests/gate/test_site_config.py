import pytest

from crosswind.model.errors import UsageError
from crosswind.model.site_config import load_site_config

POLICY = """\
# Ours
use POLICY : Always_Run_Jobs
START = TARGET.Owner =!= undefined && \\
# not at night
    true
if version >= 24
    STARTD.MAX_CLAIM_ALIVES_MISSED = 3
endif
TRANSFORM @=end
  # kept
  LOG = is text here
@end
"""


@pytest.fixture
def file(tmp_path):
    def write(text, name="site.conf"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(tmp_path / name)

    return write


def test_policy_reaches_the_hosts_as_written(file):
    assert load_site_config([file(POLICY)]).text_for(["submit"]) == (
        "use POLICY : Always_Run_Jobs\nSTART = TARGET.Owner =!= undefined && true\n"
        "if version >= 24\nSTARTD.MAX_CLAIM_ALIVES_MISSED = 3\nendif\n"
        "TRANSFORM @=end\n  # kept\n  LOG = is text here\n@end\n"
    )


@pytest.mark.parametrize(
    "saved", [f"\ufeff{POLICY}", POLICY.replace("\n", "\r\n"), POLICY.rstrip()], ids=range(3)
)
def test_the_way_a_file_was_saved_makes_no_difference(file, saved):
    assert load_site_config([file(saved, "b")]).sha256 == load_site_config([file(POLICY)]).sha256


def test_roles_choose_hosts_and_later_files_come_later(file):
    options = [f"Execute={file('A = 1', 'a')}", file("B = 2", "b"), f"submit={file('C = 3', 'c')}"]
    config = load_site_config(options)
    assert config.text_for(["manager"]) == "B = 2\n"
    assert config.text_for(["submit", "execute"]) == "A = 1\nB = 2\nC = 3\n"
    assert config.sha256 != load_site_config(options[1:]).sha256


def test_folder_is_read_in_order_without_leftovers(file, tmp_path):
    for name in ("20-b", "10-a", "10-a~", ".swp", "10-a.dpkg-old"):
        file(f"A = {name}", name)
    assert load_site_config([str(tmp_path)]).text_for([]) == "A = 10-a\nA = 20-b\n"


def test_where_the_real_pool_lives_is_set_aside_and_reported(file):
    text = "condor_host = cm.site.test\nUSE role:Execute\nSchedd.Spool = /big\nLOG_ON = 1"
    config = load_site_config([path := file(text)])
    assert config.text_for([]) == "LOG_ON = 1\n"
    assert config.notes() == [f"{path}: the lab keeps its own CONDOR_HOST, ROLE, SPOOL"]


def test_empty_file_is_reported(file):
    assert load_site_config([path := file("")]).notes() == [f"{path}: has no settings"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A = 1\nSTART True", "line 2: 'START True' is not HTCondor configuration"),
        ("[pools.home]", "line 1: .* is not HTCondor configuration"),
        ("opsys = WINDOWS", "may not imitate a platform"),
        ("include command : /bin/site", "line 1: .* a --config of its own"),
        ("\nif true\nA = 1", "line 2: `if` is never closed"),
        ("ENDIF", "`endif` has no `if`"),
        ("A @=x\n1", "`@=x` is never closed"),
        ("A = 1".encode("utf-16"), "save it as UTF-8"),
        pytest.param("#" * 2**21, "past the limit of 1 MiB", id="huge"),
    ],
)
def test_bad_file_is_refused_with_its_line(file, text, cause):
    with pytest.raises(UsageError, match=f"site.conf: .*{cause}"):
        load_site_config([file(text)])


@pytest.mark.parametrize(
    ("option", "cause"),
    [("exectue=a", "did you mean 'execute'"), ("submit=", "no file"), ("absent", "No such file")],
)
def test_bad_option(option, cause):
    with pytest.raises(UsageError, match=cause):
        load_site_config([option])
