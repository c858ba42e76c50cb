#!/bin/bash
# The usual job: KEY SECONDS EXIT_CODE CHATTY. With SECONDS of -1 it runs until told to finish.
# Each start keeps a heartbeat, "STARTED LAST_BEAT run|end", outside the sandbox, where the
# harness reads it whatever becomes of the job.
key=$1 seconds=$2 exit_code=$3 chatty=$4
jobs=$CROSSWIND_SCRATCH/jobs
started=$EPOCHREALTIME

# Writing in place means that a reader never meets an empty file.
beat() { echo "$started $EPOCHREALTIME $1" 1<>"$jobs/$key.run.$started"; }

beat run
echo "machine=$(uname -m)"
echo "user=$(id -un)"

# Reading a pipe that stays empty waits without starting a process.
exec 9<> <(:)
end=$((${started/./} + seconds * 1000000))
until [ -e "$jobs/$key.finish" ] || ((seconds >= 0 && ${EPOCHREALTIME/./} >= end)); do
    read -r -t 0.2 -u 9
    beat run
    [ "$chatty" = 0 ] || echo "beat $EPOCHREALTIME"
done

cp input "output.$key"
echo "finished=$key"
beat end
exit "$exit_code"
