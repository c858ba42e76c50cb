"""One case as it runs: its lab, its faults, and all that has gone wrong."""

import math
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crosswind.faults.faults import Faults
from crosswind.lab.evidence import collect_evidence
from crosswind.lab.lab import Lab
from crosswind.lab.load import await_room, overload
from crosswind.model.errors import HarnessError, LabBroken, NotApplicable, Unavailable, Unhealthy
from crosswind.model.files import MAX_NUMBER, printable
from crosswind.model.functions import pack
from crosswind.model.resemblance import resemblances
from crosswind.model.results import Resemblance, Result
from crosswind.run.cases import Case, check_methods
from crosswind.run.options import Options
from crosswind.run.outcomes import results_of

if TYPE_CHECKING:
    from crosswind.run.trials import Trials


class Attempt:
    def __init__(self, case: Case, options: Options) -> None:
        self.case = case
        self.options = options
        self.started = time.time()
        self.lab: Lab | None = None
        self.faults: Faults | None = None
        self.trials: Trials | None = None
        #: Each failure, error and reason not to run, oldest first.
        self.errors: list[BaseException] = []
        self.traceback = ""
        self._fields: dict[str, Any] = {}

    def begin(self) -> None:
        if self.case.obstacle:
            raise (Unavailable if self.case.required else NotApplicable)(self.case.obstacle)
        await_room(self.options.settings.supply.cache)
        self.started = time.time()

    def start_lab(self, programs: Sequence[Path]) -> Lab:
        """A lab that fails to start stays until `close`, so that its evidence can be collected."""
        case = self.case
        case.check_version(self.options.settings)
        check_methods(case.placements, self.options.settings)
        settings = self.options.settings.under(case.variant)
        if case.pool_time:
            settings = settings.on_pool_time(case.placements)
        self.lab = lab = Lab(case.topology, case.placements, settings, programs)
        lab.build()
        if starting := [node for node in lab.nodes if node.name not in case.unstarted]:
            lab.start(*starting)
        return lab

    def close(self) -> None:
        lab, self.lab, self.faults = self.lab, None, None
        if lab:
            lab.close()

    def check(self, error: BaseException | None) -> None:
        """Ends every test, whatever it said. Raises if a daemon crashed or a fault missed."""
        __tracebackhide__ = True
        if self.trials:
            self.trials.conclude(error)
        elif self.lab and not isinstance(error, KeyboardInterrupt):
            try:
                self.lab.check_health()
            except HarnessError as broken:
                raise LabBroken(str(broken)) from broken
            finally:
                for fault in self.faults.applied if self.faults else ():
                    fault.hits()
            finished = error is None or isinstance(error, AssertionError)
            if self.faults and finished and not isinstance(error, Unhealthy):
                self.faults.prove()

    def sum_up(self, properties: Iterable[tuple[str, object]]) -> list[tuple[str, str]]:
        """Takes from the lab what the results need. Returns titled notes for whoever watches."""
        fields = self._fields
        if self.lab and self.lab.nodes:
            fields.update(builds=self.lab.builds(), timers=self.lab.timers())
            fields["called"] = pack(self.lab.called())
        if self.trials:
            fields.update(self.trials.fields())
        if self.faults:
            fields["faults"] = [fault.record() for fault in self.faults.applied]
        fields["measured"] = {
            printable(str(name)): round(value, 2)
            for name, value in properties
            if isinstance(value, int | float) and abs(value) < MAX_NUMBER and math.isfinite(value)
        }
        troubled = any(not isinstance(each, Unavailable) for each in self.errors)
        wanted = troubled or (self.options.keep_evidence and not self.errors)
        wanted = wanted and not self.options.brief
        notes = self._keep_evidence(self.lab, troubled=troubled) if self.lab and wanted else []
        fields["seconds"] = round(time.time() - self.started, 2)
        return notes

    def _keep_evidence(self, lab: Lab, *, troubled: bool) -> list[tuple[str, str]]:
        # Most workers never see a failure, and each would pay for this import as it starts.
        from crosswind.diagnose.diagnosis import diagnose  # noqa: PLC0415

        self._fields["evidence"] = self.case.evidence_folder
        folder = self.options.out / self.case.evidence_folder
        notes = [("evidence", str(folder))]
        try:
            collect_evidence(lab, folder)
            if troubled:
                self._fields["diagnosis"] = found = diagnose(folder).findings[:5]
                notes += [("diagnosis", finding.as_text()) for finding in found[:2]]
                self._fields["resembles"] = self._resemblances(folder)
        except (OSError, HarnessError) as lost:
            notes.append(("evidence is incomplete", str(lost)))
        return notes

    def _resemblances(self, evidence: Path) -> list[Resemblance]:
        result = self.results()[0]
        logs = (path.read_text("utf-8") for path in evidence.glob("*/*Log*"))
        failed = result.outcome == "failed"
        return resemblances(result, self.options.known_issues, logs) if failed else []

    def results(self) -> list[Result]:
        options, fields = self.options, dict(self._fields)
        if "builds" not in fields and self.lab and self.lab.nodes:
            fields["builds"] = self.lab.builds()
        fields.update(started=self.started, traceback=self.traceback)
        return results_of(
            self.case, self.errors, options.catalogue, options.known_issues, overload(), **fields
        )
