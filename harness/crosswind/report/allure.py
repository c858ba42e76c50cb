"""`allure-results/`: the record, with what never ran, for the Allure program to render."""

import hashlib
import html
import json
import uuid
from pathlib import Path
from urllib.parse import quote

from allure_commons import model2
from allure_commons.logger import AllureFileLogger

from crosswind.model.results import Result, Run
from crosswind.model.variants import name_of
from crosswind.report import story
from crosswind.report.repeat import repeat_command
from crosswind.report.tally import DEFAULT_VARIANT, label
from crosswind.report.wording import legible, where

RESULTS = "allure-results"

_MAX_STEPS = 100
#: Each category takes the results whose message begins with its label.
_CATEGORIES = {
    "failed": ("HTCondor failed a requirement", "failed"),
    "error": ("Crosswind's own error", "broken"),
    "missing": ("Required, and not run", "broken"),
    "known": ("Known HTCondor issue", "skipped"),
    "changed": ("An observed behaviour changed", "skipped"),
    "not run": ("Does not apply", "skipped"),
}


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def _step(name: str, at: float, status: str = "passed") -> model2.TestStepResult:
    moment = _milliseconds(at)
    return model2.TestStepResult(name=legible(name), status=status, start=moment, stop=moment)


def _steps(result: Result, evidence: Path | None) -> list[model2.TestStepResult]:
    """A test that kept no history still has its faults."""
    if not (moments := story.moments(evidence) if evidence else []):
        return [_step(f"{f.description}: {f.hits} hit(s)", result.started) for f in result.faults]
    return [_step(f"{m.event.host}: {m.event.text}", m.event.time) for m in moments[-_MAX_STEPS:]]


def _attachments(result: Result, evidence: Path | None, out: Path) -> list[model2.Attachment]:
    texts = {"diagnosis": "\n\n".join(finding.as_text() for finding in result.diagnosis)}
    for path in story.log_files(evidence) if evidence else ():
        texts[f"{path.parent.name}/{path.name}"] = story.log_tail(path)
    attachments = []
    for name, text in texts.items():
        if text:
            source = f"{hashlib.sha256(text.encode()).hexdigest()[:32]}-attachment.txt"
            (out / source).write_text(text, encoding="utf-8")
            attachments.append(
                model2.Attachment(name=legible(name), source=source, type="text/plain")
            )
    return attachments


def _test(run: Run, result: Result, folder: Path) -> model2.TestResult:
    kind = "missing" if result.outcome == "not-run" and result.required else label(result)
    status = _CATEGORIES[kind][1] if kind in _CATEGORIES else "passed"
    message = ": ".join(filter(None, (kind, result.reference, result.message)))
    evidence = story.evidence_folder(result, folder)
    identity = f"{result.requirement} {where(result)} {result.test}"
    row = run.requirements.get(result.requirement)
    about = [row.text, f"Source: {row.source}"] if row else []
    about += [f"To repeat it: {repeat_command(run, result)}"] if result.test else []
    started = result.started or run.started
    area = result.requirement.partition("-")[0]
    labels = {"parentSuite": area, "suite": result.requirement, "epic": result.platform}
    labels |= {"feature": name_of(result.variant) or DEFAULT_VARIANT}
    parameters = {"platform": result.platform, "runtime": result.runtime, **result.variant}
    closing = [] if status == "passed" else [_step(message[:200], started + result.seconds, status)]
    return model2.TestResult(
        uuid=str(uuid.uuid4()),
        historyId=hashlib.sha256(identity.encode()).hexdigest(),
        name=f"{result.requirement} {result.test.rpartition('::')[2] or result.platform}",
        fullName=identity,
        descriptionHtml="".join(f"<p>{html.escape(each)}</p>" for each in about),
        status=status,
        statusDetails=model2.StatusDetails(message=message, trace=result.traceback),
        start=_milliseconds(started),
        stop=_milliseconds(started + result.seconds),
        parameters=[model2.Parameter(name=k, value=v) for k, v in parameters.items()],
        labels=[model2.Label(name=k, value=v) for k, v in labels.items()],
        links=[
            model2.Link("tms", f"report.html#{quote(result.requirement)}", result.requirement),
        ],
        steps=[*_steps(result, evidence), *closing],
        attachments=_attachments(result, evidence, folder / RESULTS),
    )


def write_allure(run: Run, folder: Path) -> None:
    out = folder / RESULTS
    # Only allure-pytest writes containers. If `--alluredir` sent it here, the folder is the user's.
    if any(out.glob("*-container.json")):
        return
    # The logger would refuse a whole result for one name that is not UTF-8.
    run = Run.model_validate_json(run.as_json())
    logger = AllureFileLogger(str(out), clean=True)
    for result in run.results:
        logger.report_result(_test(run, result, folder))
    categories = [
        {"name": name, "matchedStatuses": [status], "messageRegex": f"(?s){kind}(:.*)?"}
        for kind, (name, status) in _CATEGORIES.items()
    ]
    (out / "categories.json").write_text(json.dumps(categories, indent=1))
    facts = [f"{b.name}.{b.platform}=HTCondor {b.version}\n" for b in run.builds]
    facts += [f"{name}={value}\n" for name, value in run.variant.items()]
    (out / "environment.properties").write_text("".join([f"verdict={run.verdict}\n", *facts]))
