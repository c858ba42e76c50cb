#!/bin/bash
# A fetch-work hook. It keeps the slot ad, notes the time, and hands out each jobs/work.* once.
cd "${0%/*}/../jobs" || exit 1
cat >"offer.$$" && mv "offer.$$" offered-slot
echo "$EPOCHREALTIME" >>fetches
for work in work.*; do
    [ -s "$work" ] && mkdir "taken.$work" 2>/dev/null && exec cat "$work"
done
exit 0
