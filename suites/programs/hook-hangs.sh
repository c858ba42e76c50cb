#!/bin/bash
# A hook that neither reads, writes, ends nor heeds a request to stop.
echo "$1" >>"${0%/*}/../jobs/hook-calls"
trap '' TERM HUP QUIT
exec sleep 600
