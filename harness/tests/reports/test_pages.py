"""The views of a run in which a real claim was reset."""

import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from ..commands import ON_X86_64, command, run_suite

MARKUP = "<script>alert(1)</script> | [x](y) ]]> \x1b[2J"
SUITE = f"""
    @pytest.mark.requirement("CLAIM-07")
    @pytest.mark.config(ALL_DEBUG="$(ALL_DEBUG) D_FULLDEBUG D_SECURITY:2")
    def test_reset(lab, faults, execute):
        lab.submit.start_job().wait_until_running()
        fault = faults.reset(lab.submit, execute, at="REQUEST_CLAIM")
        lab.submit.start_job()
        fault.wait_for_hits(2)
        queue = lab.submit.host.read(lab.submit.host.home + "/spool/job_queue.log").decode()
        claim = queue.partition(' ClaimId "')[2].splitlines()[0].rstrip('"')
        token = execute.host.read(execute.host.home + "/tokens.d/home").decode().strip()
        open("secrets", "w").write(claim[-32:] + " " + token[-32:])
        said = claim + " " + token + " " + {MARKUP!r}
        line = "01/01/70 00:00:00 " + said
        execute.host.write(execute.logs.folder + "/HookLog", line.encode())
        raise AssertionError(said)
"""


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    done = run_suite(tmp_path_factory.mktemp("pages"), SUITE, "--build=debian:trixie", *ON_X86_64)
    assert done.result("CLAIM-07")["outcome"] == "failed", done.stdout
    return done


def test_every_view_carries_the_diagnosis_and_no_secret_or_markup(ran):
    page, summary = (ran.out / "report.html").read_text(), (ran.out / "summary.md").read_text()
    failure = ElementTree.parse(ran.out / "junit.xml").find(".//failure")

    assert ran.result("CLAIM-07")["diagnosis"][0]["cause"] == "claim-reset"
    for view in (ran.stdout, page, summary, failure.text):
        assert "connections from submit to the startd on worker" in view
    assert "<script" not in page
    assert page.count("&lt;script&gt;alert(1)") >= 2
    assert r"\<script\>alert(1)\</script\> \| \[x\](y)" in summary
    assert "<script>alert(1)" in failure.get("message")
    secrets = (ran.out.parent / "secrets").read_text().split()
    assert [len(secret) for secret in secrets] == [32, 32]
    everything = [path.read_text() for path in ran.out.rglob("*") if path.is_file()]
    assert not [
        secret for secret in secrets for text in (ran.stdout, *everything) if secret in text
    ]

    drawn = re.findall(r">([^<]+)</text>", page)
    for expected in ("worker", "REQUEST_CLAIM (reset)", "job 1.0: Executing", "-&gt; Claimed/Busy"):
        assert any(expected in text for text in drawn)
    assert "crosswind run --build=debian:trixie &#39;test_own.py::test_reset[linux-x86_64]" in page

    (allure,) = (ran.out / "allure-results").glob("*-result.json")
    result = json.loads(allure.read_text())
    assert {"diagnosis", "submit/SchedLog"} <= {each["name"] for each in result["attachments"]}
    assert any("reset of REQUEST_CLAIM" in step["name"] for step in result["steps"])

    (ran.out / "report.html").unlink()
    assert command(ran.out, "crosswind", "report", ".").status == 0
    assert (ran.out / "report.html").read_text() == page


def rendered(page, folder):
    """The text of a page once its scripts have run, in a network namespace with no way out."""
    argv = ["unshare", "--net", shutil.which("chromium"), "--headless", "--disable-gpu"]
    argv += ["--no-sandbox"] * (os.geteuid() == 0)
    argv += [f"--user-data-dir={folder}", "--virtual-time-budget=20000", "--dump-dom", page]
    dom = subprocess.run(argv, capture_output=True, text=True, timeout=300, check=True).stdout
    return re.sub(r"(?s)<script.*?</script>|<[^>]+>", " ", dom)


@pytest.mark.slow
def test_both_pages_render_offline_and_allure_keeps_history(ran, tmp_path):
    later = shutil.copytree(ran.out, tmp_path / "later")

    assert command(tmp_path, "crosswind", "report", later, "--history", ran.out).status == 0

    assert "FAIL: 1 test failed." in rendered(f"file://{later}/report.html", tmp_path)
    assert "HTCondor failed a requirement" in rendered(f"file://{later}/allure.html", tmp_path)
    assert "googletagmanager" not in (later / "allure.html").read_text()
    assert len(json.loads((later / "allure-history/history-trend.json").read_text())) == 2
