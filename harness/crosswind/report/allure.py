"""`allure-results/`, for the Allure program to render."""

import hashlib
import uuid
from pathlib import Path

from allure_commons import model2
from allure_commons.logger import AllureFileLogger

from crosswind.model.results import Run

_STATUS = {"passed": "passed", "failed": "failed", "error": "broken"}


def write_allure(run: Run, folder: Path) -> None:
    logger = AllureFileLogger(str(folder / "allure-results"), clean=True)
    for result in run.results:
        identity = f"{result.requirement} {result.platform} {result.test}"
        logger.report_result(
            model2.TestResult(
                uuid=str(uuid.uuid4()),
                historyId=hashlib.sha256(identity.encode()).hexdigest(),
                name=f"{result.requirement} {result.test.rpartition('::')[2]}",
                fullName=identity,
                status=_STATUS.get(result.outcome, "skipped"),
                statusDetails=model2.StatusDetails(message=result.message, trace=result.traceback),
                start=round(result.started * 1000),
                stop=round((result.started + result.seconds) * 1000),
                parameters=[model2.Parameter(name="platform", value=result.platform)],
            )
        )
