#!/bin/bash
# A job that prints the files it was given, leaves a few of its own, and exits with its argument.
find . -type f -name '*.txt' | sort
mkdir -p results/deep
echo deep >results/deep/file
echo summary >summary
echo scratch >scratch
exit "${1:-0}"
