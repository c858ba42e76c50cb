#!/bin/sh
# A job that leaves a named pipe with no writer in its sandbox, beside an ordinary file.
mkfifo pipe
echo whole >result
