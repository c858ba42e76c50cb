#!/bin/bash
# A job that sends its starter each line of its standard input as a Chirp request, and prints each
# reply on one line. FD stands for the file that was opened last. condor_chirp has no such requests.
read -r host port cookie <"$_CONDOR_CHIRP_CONFIG"
exec 3<>"/dev/tcp/$host/$port"
echo "cookie $cookie" >&3
read -r -u 3

while IFS='<' read -r request data; do
    printf '%s\n%s' "${request/FD/$fd}" "$data" >&3
    read -r -u 3 reply
    body=
    case $((reply >= 0)):$request in
    1:open*) fd=$reply reply=opened && read -r -u 3 ;;
    1:fstat*) read -r -u 3 body ;;
    1:read*) read -r -u 3 -N "$reply" body ;;
    esac
    echo $reply $body
done
