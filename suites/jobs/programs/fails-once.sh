#!/bin/sh
# Exits with 3 the first time that it is run in a folder, and with 0 after that.
echo ran
[ -e ran-before ] && exit 0
touch ran-before
exit 3
