"""`junit.xml`: one case for each result."""

from pathlib import Path
from xml.etree import ElementTree

from crosswind.model.results import Result, Run
from crosswind.report.troubles import resemblances
from crosswind.report.wording import legible, where


def _tag(result: Result) -> str | None:
    """Only what bears on the verdict is a failure or an error."""
    if result.outcome == "passed":
        return None
    if result.outcome == "known" or not result.required:
        return "skipped"
    return "failure" if result.outcome == "failed" else "error"


def write_junit(run: Run, folder: Path) -> None:
    suite = ElementTree.Element("testsuite", name="crosswind", time=f"{run.seconds:.2f}")
    for result in run.results:
        case = ElementTree.SubElement(
            suite,
            "testcase",
            classname=legible(f"{where(result)}.{result.requirement}"),
            name=legible(result.test or result.requirement),
            time=f"{result.seconds:.2f}",
        )
        if tag := _tag(result):
            message = " ".join(
                filter(None, (f"{result.outcome}:", result.reference, result.message))
            )
            findings = [finding.as_text() for finding in result.diagnosis]
            details = "\n\n".join([result.traceback, *findings, *resemblances([result])])
            ElementTree.SubElement(case, tag, message=legible(message)).text = legible(details)
    stale = [f"{each} no longer fails" for each in run.fixed if run.strict_known]
    for tag, problems in (("error", run.problems), ("failure", stale)):
        for problem in map(legible, problems):
            case = ElementTree.SubElement(suite, "testcase", classname="run", name=problem)
            ElementTree.SubElement(case, tag, message=problem)
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.ElementTree(root).write(folder / "junit.xml", "utf-8", xml_declaration=True)
