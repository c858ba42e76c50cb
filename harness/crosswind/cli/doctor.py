"""`crosswind doctor`: leaves no change, and exits 3 if this run could not start."""

from argparse import Namespace

from crosswind.doctor.checks import examine
from crosswind.model.results import EXIT_STATUS
from crosswind.run.options import lab_settings


def main(options: Namespace) -> int:
    status = 0
    for finding in examine(lab_settings(options)):
        print(finding, flush=True)
        if finding.mark == "MISSING":
            status = EXIT_STATUS["incomplete"]
    return status
