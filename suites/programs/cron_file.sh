#!/bin/sh
# A startd cron job: FILE. Prints the file, and then adds a byte to FILE.runs.
cat "$1"
echo >>"$1.runs"
