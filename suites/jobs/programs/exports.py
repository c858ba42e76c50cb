#!/usr/bin/python3
"""Usage: export|unexport|import CLUSTER FOLDER. No tool sends these three commands to a schedd."""

import sys

import htcondor2

action, cluster, folder = sys.argv[1:]
schedd, jobs = htcondor2.Schedd(), f"ClusterId == {cluster}"
if action == "export":
    print(schedd.export_jobs(jobs, folder, folder))
elif action == "unexport":
    print(schedd.unexport_jobs(jobs))
else:
    print(schedd.import_exported_job_results(folder))
