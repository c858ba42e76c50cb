"""`crosswind merge`."""

from argparse import Namespace
from pathlib import Path

from crosswind.model.errors import UsageError
from crosswind.model.results import EXIT_STATUS, RESULTS_FILE, load_run
from crosswind.report.merge import copy_evidence, merge
from crosswind.report.summary import summary
from crosswind.report.views import write_views
from crosswind.run.folder import claim_folder
from crosswind.run.options import check_names, progress


def main(options: Namespace) -> int:
    out, folders = Path(options.out), [Path(each) for each in options.folders]
    check_names([options.out])
    for folder in folders:
        if folders.count(folder) > 1:
            raise UsageError(f"{folder} is given twice; give each shard once")
        if not folder.is_dir():
            raise UsageError(f"{folder}: no such folder; give the --out folder of each shard")
        if folder.resolve() == out.resolve():
            raise UsageError(f"--out: {out} is one of the shards; choose another folder")
    # A shard that died before its first test leaves a folder with no record.
    runs = {each: load_run(each) for each in folders if (each / RESULTS_FILE).exists()}
    if not runs:
        raise UsageError(f"{folders[0]}: no {RESULTS_FILE}; give the --out folder of each shard")
    for folder in folders:
        if folder not in runs:
            progress(f"{folder} has no {RESULTS_FILE}")
    run = merge(runs)
    lock = claim_folder(out)
    try:
        run.save(out)
        copy_evidence(runs, out)
        for lost in write_views(run, out):
            progress(lost)
    finally:
        lock.release()
    print(*summary(run), f"Results: {out}", sep="\n")
    return EXIT_STATUS[run.verdict]
