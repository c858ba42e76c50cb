#!/bin/sh
# Runs until it is killed, as a process named "sleep".
exec sleep 600
