#!/bin/bash
# A JVM that has been given a heap size that it cannot read.
echo "$*" >>"${0%/*}/../jobs/jvm-probes"
echo "Invalid maximum heap size: -Xmx" >&2
exit 1
