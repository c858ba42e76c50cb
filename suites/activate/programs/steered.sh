#!/bin/bash
# A job that does as its test says, and notes what happens to it in jobs/KEY.notes. It survives
# every signal that it can catch. Its work is a number, which it keeps in the file `progress`.
key=$1
jobs=$CROSSWIND_SCRATCH/jobs
note() { echo "$*" >>"$jobs/$key.notes"; }
for signal in TERM USR1 USR2; do trap "note got SIG$signal" "$signal"; done

progress=0
[ -e progress ] && read -r progress <progress
printf '%s\n' "$PWD" "$_CONDOR_CHIRP_CONFIG" >"$jobs/$key.sandbox"
note "started at $progress"

exec 9<> <(:)
until [ -e "$jobs/$key.finish" ]; do
    read -r -t 0.1 -u 9
    for file in "$jobs/$key".order.*; do
        [ -s "$file" ] && [ ! -e "$jobs/taken.${file##*/}" ] || continue
        : >"$jobs/taken.${file##*/}"
        read -r order value <"$file"
        case $order in
        reach) echo "$value" >progress ;;
        fill) head -c "$value" /dev/urandom >ballast ;;
        print) echo "$value" ;;
        read) head -c "$value" >>copy ;;
        exit) exit "$value" ;;
        raise) trap - "$value" && kill -s "$value" $$ ;;
        esac
        : >"$jobs/done.${file##*/}"
    done
done
