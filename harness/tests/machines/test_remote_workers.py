"""A run spread over two pytest-xdist workers that are reached by SSH."""

import shlex
import sys

import pytest

from ..commands import run_suite
from .sshd import configure_sshd

SUITE = """
    import os

    @pytest.mark.parametrize("number", range(2))
    def test_fails(lab, number, worker_id):
        lab.submit.start_job().finish()
        assert False, f"{worker_id} over {'ssh' if 'SSH_CONNECTION' in os.environ else 'a pipe'}"
"""


@pytest.mark.slow
def test_evidence_of_both_workers_is_gathered_into_one_report(tmp_path):
    sshd, account = configure_sshd(tmp_path)
    (tmp_path / "known_hosts").write_text(f"* {account.host_key}\n")
    (tmp_path / "ssh_config").write_text(
        f"ProxyCommand {shlex.join([*sshd, '-i'])}\nIdentityFile {account.key}\n"
        f"UserKnownHostsFile {tmp_path}/known_hosts\nBatchMode yes\n"
    )
    how = f"python={sys.executable}//ssh_config={tmp_path}/ssh_config//chdir={tmp_path}"
    workers = [f"--tx=ssh={name}//{how}" for name in ("one", "two")]

    ran = run_suite(tmp_path, SUITE, *workers, "-k", "linux")

    results = ran.record["results"]
    assert (ran.status, len(results)) == (1, 4), ran.stdout
    said = {result["message"].partition("\n")[0] for result in results}
    assert said == {f"gw{number} over ssh" for number in range(2)}
    for result in results:
        assert "Claimed" in (ran.out / result["evidence"] / "worker/StartLog").read_text()
    assert (ran.out / "report.html").read_text().count("<svg") == 4
