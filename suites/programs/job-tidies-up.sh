#!/bin/bash
# A job that needs a second to tidy up after SIGTERM. It notes each step in jobs/job-tidies-up.
notes=$CROSSWIND_SCRATCH/jobs/job-tidies-up
trap 'echo asked >>"$notes"; sleep 1; echo tidied >>"$notes"; exit 0' TERM
echo started >>"$notes"
exec 9<> <(:)
while :; do read -r -t 0.2 -u 9; done
