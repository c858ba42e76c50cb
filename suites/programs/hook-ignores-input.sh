#!/bin/bash
# A hook that ends without reading its input.
echo "$1" >>"${0%/*}/../jobs/hook-calls"
