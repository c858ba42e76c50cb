"""Has the Allure 2 program render `allure.html`, and carries its history from run to run."""

import re
import shutil
import tempfile
from pathlib import Path

from crosswind.model.errors import Unavailable
from crosswind.report.allure import RESULTS
from crosswind.system.programs import run_to_completion

_HISTORY = "allure-history"
_REMEDY = "install Allure 2, which needs Java: `npm install --global allure-commandline`"
#: The page may run its own scripts and read its own data, and nothing from the network.
_POLICY = (
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src data: blob: 'unsafe-inline' 'unsafe-eval'\">"
)


def _allure() -> str:
    if not (program := shutil.which("allure")):
        raise Unavailable(f"allure is not on PATH; {_REMEDY}")
    said: list[str] = []
    run_to_completion([program, "--version"], "allure", said.append)
    if not any(line.startswith("2.") for line in said):
        raise Unavailable(f"{program} is version {' '.join(said)}; {_REMEDY}")
    return program


def _generate(program: str, results: Path, out: Path, *options: str) -> None:
    argv = [program, "generate", str(results), "--output", str(out), *options]
    run_to_completion(argv, "allure", env={"ALLURE_NO_ANALYTICS": "true"})


def render_allure(folder: Path, earlier: Path | None) -> Path:
    """`earlier` is the folder of the run before, whose history this one continues."""
    program = _allure()
    with tempfile.TemporaryDirectory(prefix="crosswind-allure-") as temporary:
        work = Path(temporary)
        results = shutil.copytree(folder / RESULTS, work / "results")
        if earlier and (earlier / _HISTORY).is_dir():
            shutil.copytree(earlier / _HISTORY, results / "history")
        elif earlier and (earlier / RESULTS).is_dir():
            _generate(program, earlier / RESULTS, work / "earlier")
            shutil.copytree(work / "earlier/history", results / "history")
        # The one-file form does not write the history out.
        _generate(program, results, work / "site")
        shutil.copytree(work / "site/history", folder / _HISTORY, dirs_exist_ok=True)
        _generate(program, results, work / "page", "--single-file")
        page = (work / "page/index.html").read_text(encoding="utf-8")
    page = re.sub(r'<script[^>]*\ssrc="(?:https?:)?//[^>]*>\s*</script>', "", page)
    target = folder / "allure.html"
    target.write_text(page.replace("<head>", f"<head>{_POLICY}", 1), encoding="utf-8")
    return target
