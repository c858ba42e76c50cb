#!/bin/bash
# A hook that ends, but leaves behind a child that holds its output open.
echo "$1" >>"${0%/*}/../jobs/hook-calls"
sleep 600 &
