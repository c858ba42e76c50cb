#!/bin/bash
# A daemon that knows nothing of HTCondor. It notes its starts and its stop in jobs/plain-daemon.
# With the argument "exit" it ends at once, with the status that follows.
notes=${0%/*}/../jobs/plain-daemon
echo "start $*" >>"$notes"
[ "$1" != exit ] || exit "$2"
trap 'echo stop >>"$notes"; exit 0' TERM QUIT
exec 9<> <(:)
while :; do read -r -t 0.5 -u 9; done
