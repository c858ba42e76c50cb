#!/bin/bash
# As STARTER: runs the real starter, and then stays alive while the file `linger`
# beside this program has content, as a starter does that has a large sandbox to remove.
trap : QUIT TERM
"$(condor_config_val SBIN)/condor_starter" "$@"
status=$?
while [ -s "${0%/*}/linger" ]; do sleep 0.3; done
exit "$status"
