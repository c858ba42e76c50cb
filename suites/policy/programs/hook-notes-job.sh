#!/bin/sh
# A reply or evict hook. It adds a line to jobs/hooks: its argument, or "evict", and the job's key.
key=$(sed -n 's/^Args = "\([a-z]*\) .*/\1/p')
echo "${1:-evict} $key" >>"${0%/*}/../jobs/hooks"
