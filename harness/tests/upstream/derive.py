"""Prints releases.csv: which of HTCondor's release tags have each defect and each feature.

    python harness/tests/upstream/derive.py CLONE >harness/tests/upstream/releases.csv

It reads only the tagged source, and nothing of Crosswind's. A back-port is another commit than the
fix that it copies, so a fix is known by a few words that it put into a file.
"""

import csv
import re
import subprocess
import sys

COLLECTOR = "src/condor_collector.V6/collector.cpp"
CLIENT = "src/condor_daemon_client"
ACCOUNTANT = "src/condor_negotiator.V6/Accountant.cpp"
IO = "src/condor_io"
CORE = "src/condor_daemon_core.V6"
SCHEDD = "src/condor_schedd.V6"
SHADOW = "src/condor_shadow.V6.1"
STARTD = "src/condor_startd.V6"
STARTER = "src/condor_starter.V6.1"
UTILS = "src/condor_utils"
CMAKE = "build/cmake/CondorConfigure.cmake"

#: A file, and a pattern that it has from the change on.
FEATURES = {
    "STARTD_DAEMON_AD": (f"{UTILS}/param_info.in", "ENABLE_STARTD_DAEMON_AD"),
    "COOL_DOWN": (f"{SCHEDD}/schedd.cpp", "SYSTEM_ON_VACATE_COOL_DOWN"),
    "ELVIS_OPERATOR": ("src/classad/classad/operators.h", "ELVIS_OP"),
    "INPUT_RETRY": (f"{SHADOW}/pseudo_ops.cpp", "COMMAND_RETRY_TRANSFER"),
    "JOB_DONE_COMMAND": (f"{CLIENT}/dc_startd.cpp", "DEACTIVATE_CLAIM_JOB_DONE"),
    "ATTACH_AS_DAEMON": (f"{SCHEDD}/schedd.cpp", "has_daemon_auth"),
    "SCHEDD_CLAIM_LEASES": (f"{SCHEDD}/schedd.cpp", "checkClaimLeases"),
    "BACKGROUND_OUTPUT": (f"{STARTER}/jic_shadow.cpp", "transferOutputFinish"),
    "CLEANING": (f"{UTILS}/condor_state.cpp", "Cleaning"),
    "CATALOG_SPACE": (f"{UTILS}/param_info.in", r"MappingMethod \?:"),
    "COMMON_FILES": ("src/condor_includes/condor_attributes.h", "CommonInputFiles"),
    "CCB_RELAY": (f"{UTILS}/param_info.in", "CCB_SERVER_STREAMING"),
}
#: Where a ticket has several fixes, each has the letter of its requirement.
FIXES = {
    "HTCONDOR-239": ("src/condor_tools/token_request.cpp", r"token.empty\(\) && request_id"),
    "HTCONDOR-2539": (f"{UTILS}/file_transfer.cpp", "always get your standard out"),
    "HTCONDOR-2566": (f"{STARTER}/jic_shadow.cpp", "ALWAYS_EXCLUDED_FILES"),
    "HTCONDOR-2579": (f"{CLIENT}/dc_collector.cpp", "constructorName"),
    "HTCONDOR-2709": (f"{CLIENT}/dc_collector.cpp", "new_tcp_connections"),
    "HTCONDOR-2730": (f"{SCHEDD}/schedd.cpp", r"new_ad \) \{\s+std::string secret"),
    "HTCONDOR-2805": (f"{UTILS}/condor_netaddr.cpp", "maskbit_ < 32"),
    "HTCONDOR-2815": (f"{SCHEDD}/schedd_cron_job_mgr.cpp", "DeleteAll"),
    "HTCONDOR-2819": (f"{CLIENT}/dc_collector.h", r"DCCollector\( const char\* name, "),
    "HTCONDOR-2850": (f"{SCHEDD}/qmgmt_receivers.cpp", "xact_errstack"),
    "HTCONDOR-2916": (f"{STARTER}/jic_shadow.cpp", "failed to switch to PRIV_USER"),
    "HTCONDOR-2997": (f"{SHADOW}/remoteresource.cpp", "Claim not found at execution machine"),
    "HTCONDOR-3013": (f"{STARTD}/command.cpp", "HTCONDOR-3013"),
    "HTCONDOR-3016": (f"{STARTER}/jic_shadow.cpp", r"allJobsGone\( void \)\s+\{\s+if \(filetrans"),
    "HTCONDOR-3047": (f"{STARTER}/jic_shadow.cpp", r"LookupString\( ATTR_NAME, slotName"),
    "HTCONDOR-3059": (f"{SCHEDD}/qmgmt.cpp", "PrioRecMinCoolDownTime"),
    "HTCONDOR-3060": (f"{CORE}/daemon_core.cpp", "pe.pipe_descrip = nullptr"),
    "HTCONDOR-3072A": (f"{STARTD}/ResMgr.cpp", "is_backfill_pslot"),
    "HTCONDOR-3072B": (f"{STARTD}/ResAttributes.cpp", "is_assigned_and_available"),
    "HTCONDOR-3128": (f"{UTILS}/guidance.cpp", r"\A(?![\s\S]*startdAddress\.c_str)"),
    "HTCONDOR-3174": (f"{SCHEDD}/schedd.cpp", r"case SUSPENDED:\s+case TRANSFERRING_OUTPUT: \{"),
    "HTCONDOR-3195": (f"{IO}/condor_secman.cpp", "auth_level == ALLOW_PERM"),
    "HTCONDOR-3200": (f"{SCHEDD}/schedd.cpp", "flockCommunicationCheck"),
    "HTCONDOR-3301": (f"{CLIENT}/daemon.cpp", "requestPrivateAttrs"),
    "HTCONDOR-3378": ("src/condor_negotiator.V6/matchmaker.cpp", r"PunchHole\(CLIENT_PERM"),
    "HTCONDOR-3420": (f"{CORE}/daemon_command.cpp", r"\A(?![\s\S]*tmpbuf\[6\])"),
    "HTCONDOR-3423": (f"{STARTD}/Resource.cpp", r"IsNumber\(val\)"),
    "HTCONDOR-3456": (f"{SCHEDD}/schedd.cpp", "RUNNING_LOCAL_JOBS, Counters.LocalJobsRunning"),
    "HTCONDOR-3526": (f"{STARTD}/startd_cron_job.cpp", r"adlist_updated\((sad|ad_name\))"),
    "HTCONDOR-3547": (CMAKE, r"exists\(TCP_USER_TIMEOUT "),
    "HTCONDOR-3572": ("src/condor_tools/config_val.cpp", "LOCATE_FOR_ADMIN"),
    "HTCONDOR-3580": (COLLECTOR, 'STARTD_DAEMON_ADTYPE " OR "'),
    "HTCONDOR-3592": (f"{SHADOW}/remoteresource.cpp", "activation.StartTime == 0"),
    "HTCONDOR-3601": (f"{UTILS}/expr_analyze.cpp", r"eval_result.IsBooleanValueEquiv"),
    "HTCONDOR-3609": (f"{SCHEDD}/schedd.cpp", "CleanupMatchForJobExit"),
    "HTCONDOR-3695": (f"{IO}/condor_auth_fs.cpp", "FS_ROOT_TO_CONDOR"),
    "HTCONDOR-3704": (f"{SCHEDD}/schedd.cpp", "removeOrphanedAllocation"),
    "HTCONDOR-3709": (f"{STARTD}/startd_cron_job.cpp", r"adlist_updated\(sad"),
    "HTCONDOR-3724": (f"{SHADOW}/remoteresource.cpp", r"switch ?\(do_REMOTE_syscall"),
    "HTCONDOR-3743": (f"{UTILS}/file_transfer.cpp", "isFifo"),
    "HTCONDOR-3751": (f"{SCHEDD}/schedd.cpp", r"duration = std::max\(60"),
    "HTCONDOR-3754": (f"{IO}/ca_utils.cpp", r"cin\.good"),
    "HTCONDOR-3795": (ACCOUNTANT, "stale_resources"),
    "HTCONDOR-3804": (f"{UTILS}/store_cred.cpp", "is_pool_pwd"),
    "HTCONDOR-3809": (f"{UTILS}/stl_string_utils.cpp", "matchend_len"),
    "HTCONDOR-3860": (f"{IO}/condor_auth_fs.cpp", "client_ext"),
    "HTCONDOR-3869": (f"{STARTER}/stream_handler.cpp", "Re-issue the last buffered write"),
}
#: The change that brought a defect in. One that is not here is at least as old as 23.0.0.
CAUSES = {
    "HTCONDOR-2539": (f"{UTILS}/file_transfer.cpp", "ATTR_FAILURE_FILES"),
    "HTCONDOR-2805": (f"{UTILS}/condor_netaddr.cpp", "set_mask"),
    "HTCONDOR-2819": FIXES["HTCONDOR-2579"],
    "HTCONDOR-3059": FEATURES["COOL_DOWN"],
    "HTCONDOR-3072A": (f"{STARTD}/Resource.h", r"refresh_classad_resources\(const ResBag"),
    "HTCONDOR-3128": FEATURES["COMMON_FILES"],
    "HTCONDOR-3526": (f"{STARTD}/startd_cron_job.cpp", r"adlist_updated\(ad_name, wants"),
    "HTCONDOR-3580": (COLLECTOR, "whichAds = STARTDAEMON_AD"),
    "HTCONDOR-3709": (f"{STARTD}/ResMgr.h", r"LookupJob\(ad_name\)"),
    "HTCONDOR-3795": (ACCOUNTANT, r"\A(?![\s\S]*removing match)"),
    "HTCONDOR-3860": (f"{IO}/condor_auth_fs.cpp", "SEC_FS_ENFORCE_CHANNEL_BINDING"),
    "HTCONDOR-3869": (f"{SHADOW}/NTreceivers.cpp", "CONDOR_write: invalid len"),
    "D2": (f"{CORE}/daemon_command.cpp", r"\A(?![\s\S]*send_invalidate_session)"),
    "D3": (f"{SHADOW}/NTreceivers.cpp", "CONDOR_write: invalid len"),
    "chirp-whoami-refused": (f"{SHADOW}/NTreceivers.cpp", "CONDOR_whoami: invalid length"),
    "direct-attach-submitter-knob": FEATURES["ATTACH_AS_DAEMON"],
    "exit-hook-reruns-job": FEATURES["BACKGROUND_OUTPUT"],
    "fetched-job-needs-os-user": (f"{STARTER}/jic_local.cpp", "init_user_ids_from_ad"),
    "flock-negotiators-crash": (f"{SCHEDD}/schedd.cpp", "idx > FlockCollectors"),
    "input-retry-kills-shadow": FEATURES["INPUT_RETRY"],
    "link-local-record-first": (f"{UTILS}/ipv6_hostname.cpp", "ip_sort"),
    "output-transfer-not-retried": FEATURES["BACKGROUND_OUTPUT"],
    "reconnect-reply-lost": (f"{CLIENT}/daemon.cpp", "CA_REPLY_COMMUNICATION_ERROR"),
    "starter-lingers": (f"{STARTER}/jic_shadow.cpp", "fast_exit = true"),
}


def main(clone):
    git = ["git", "-C", clone]
    # One process serves the thousands of files.
    files = subprocess.Popen(
        [*git, "cat-file", "--batch=%(objectsize)"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )

    def has(tag, path, pattern):
        files.stdin.write(f"{tag}:{path}\n".encode())
        files.stdin.flush()
        size = int(files.stdout.readline())
        return re.search(pattern, files.stdout.read(size + 1).decode("latin-1")) is not None

    def affected(tag, name):
        caused = name not in CAUSES or has(tag, *CAUSES[name])
        return caused and not (name in FIXES and has(tag, *FIXES[name]))

    defects = list(FIXES | CAUSES)
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["release", *defects, *FEATURES])
    for tag in subprocess.check_output([*git, "tag", "--sort=version:refname"], text=True).split():
        if re.fullmatch(r"v(2[3-9]|[3-9]\d)\.\d+\.\d+", tag):
            row = [affected(tag, name) for name in defects]
            row += [has(tag, *feature) for feature in FEATURES.values()]
            table.writerow([tag[1:], *map(int, row)])


if __name__ == "__main__":
    main(*sys.argv[1:])
