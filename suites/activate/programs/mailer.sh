#!/bin/bash
# Stands in for MAIL. It adds each letter to jobs/mail, but not while jobs/mail-hangs exists.
cd "${0%/*}/../jobs" || exit 1
umask 0
while [ -e mail-hangs ]; do sleep 0.2; done
cat >>mail
