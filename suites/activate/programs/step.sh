#!/bin/bash
# A pre or post command: NAME [EXIT_CODE]. It adds its name to the file `steps` in the sandbox.
echo "$1" >>steps
exit "${2:-0}"
