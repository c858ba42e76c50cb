"""`junit.xml`: one case for each result."""

import re
from pathlib import Path
from xml.etree import ElementTree

from crosswind.model.results import Result, Run

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def _text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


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
            classname=_text(f"{result.platform}.{result.requirement}"),
            name=_text(result.test or result.requirement),
            time=f"{result.seconds:.2f}",
        )
        if tag := _tag(result):
            message = " ".join(
                filter(None, (f"{result.outcome}:", result.reference, result.message))
            )
            details = "\n\n".join([result.traceback, *(f.as_text() for f in result.diagnosis)])
            ElementTree.SubElement(case, tag, message=_text(message)).text = _text(details)
    stale = [f"{each} no longer fails" for each in run.fixed if run.strict_known]
    for tag, problems in (("error", run.problems), ("failure", stale)):
        for problem in map(_text, problems):
            case = ElementTree.SubElement(suite, "testcase", classname="run", name=problem)
            ElementTree.SubElement(case, tag, message=problem)
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.ElementTree(root).write(folder / "junit.xml", "utf-8", xml_declaration=True)
