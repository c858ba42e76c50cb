#!/bin/bash
# An update hook, or with a reason as its argument an exit hook. It keeps the ad in jobs/ad.REASON.
cd "${0%/*}/../jobs" || exit 1
umask 0
cat >"ad.$$" && mv "ad.$$" "ad.${1:-update}"
[ -z "$1" ] || echo "$1" >>hooks
