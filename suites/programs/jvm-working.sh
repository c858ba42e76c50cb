#!/bin/bash
# Answers HTCondor's probe as a JVM would, though not while jobs/jvm-hangs exists.
jobs=${0%/*}/../jobs
echo "$*" >>"$jobs/jvm-probes"
exec 9<> <(:)
while [ -e "$jobs/jvm-hangs" ]; do read -r -t 0.2 -u 9; done
echo 'JavaVendor = "Crosswind"'
echo 'JavaVersion = "21.0.1"'
echo '***'
