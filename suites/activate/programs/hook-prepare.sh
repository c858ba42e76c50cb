#!/bin/bash
# A prepare hook, for either side. It notes whether the job's input is in the sandbox, and answers
# with each attribute AnswerNAME of the job, as NAME.
umask 0
[ -e "$_CONDOR_SCRATCH_DIR/input" ] && input=with || input=without
echo "prepare $input input" >>"${0%/*}/../jobs/hooks"
sed -n 's/^Answer//p'
