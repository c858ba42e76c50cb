#!/bin/bash
# Stands in for `mail`. It adds its arguments and the message to jobs/mailer.
{
    echo "$*"
    cat
} >>"${0%/*}/../jobs/mailer"
