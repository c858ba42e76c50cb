#!/bin/bash
# Stands in for a shutdown program. Each run adds the name of its account to jobs/shutdown-program.
id -un >>"${0%/*}/../jobs/shutdown-program"
