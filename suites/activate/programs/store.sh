#!/bin/bash
# A file transfer plug-in for store://NAME, which is the file jobs/store/NAME of the host it runs on.
if [ "$1" = -classad ]; then
    printf '%s\n' 'PluginType = "FileTransfer"' 'PluginVersion = "1"' \
        'SupportedMethods = "store"' 'MultipleFileSupport = true'
    exit 0
fi
while [ $# -gt 0 ]; do
    case $1 in
    -infile) requests=$2 ;;
    -outfile) results=$2 ;;
    -upload) upload=1 ;;
    esac
    shift
done

store=${0%/*}/../jobs/store
umask 0
status=0
exec >"$results"
while read -r -d ']' request; do
    [[ $request =~ Url\ =\ \"([^\"]*)\" ]] && url=${BASH_REMATCH[1]} || continue
    [[ $request =~ LocalFileName\ =\ \"([^\"]*)\" ]] && file=${BASH_REMATCH[1]}
    stored=$store/${url#store://}
    if [ -n "$upload" ]; then
        mkdir -p "${stored%/*}" && cat "$file" >"$stored"
    else
        [ -e "$stored" ] && cat "$stored" >"$file"
    fi
    if [ $? = 0 ]; then
        outcome="TransferSuccess = true; TransferTotalBytes = $(wc -c <"$file")"
    else
        outcome='TransferSuccess = false; TransferError = "the store refused"' status=1
    fi
    echo "[ TransferUrl = \"$url\"; TransferFileName = \"$file\"; TransferProtocol = \"store\"; $outcome ]"
done <"$requests"
exit "$status"
