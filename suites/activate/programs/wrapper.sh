#!/bin/bash
# A USER_JOB_WRAPPER. It adds itself to the file `steps`, or fails if the job's argument says so.
if [ "$2" = refused ]; then
    echo "no licence for this job" >"$_CONDOR_WRAPPER_ERROR_FILE"
    exit 1
fi
echo wrapper >>steps
exec "$@"
