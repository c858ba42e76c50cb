#!/bin/sh
# A startd cron job or benchmark: NAME. Its attribute NAME says how often it has run.
runs=${0%/*}/../jobs/$1.runs
echo >>"$runs"
echo "$1 = $(wc -l <"$runs")"
