"""HTCondor's command numbers, as in `condor_commands.h`."""

from crosswind.model.errors import HarnessError
from crosswind.model.files import suggest

COMMANDS = {
    "UPDATE_STARTD_AD": 0,
    "UPDATE_SCHEDD_AD": 1,
    "UPDATE_MASTER_AD": 2,
    "QUERY_STARTD_ADS": 5,
    "QUERY_SCHEDD_ADS": 6,
    "QUERY_MASTER_ADS": 7,
    "QUERY_STARTD_PVT_ADS": 10,
    "UPDATE_SUBMITTOR_AD": 11,
    "QUERY_SUBMITTOR_ADS": 12,
    "INVALIDATE_STARTD_ADS": 13,
    "INVALIDATE_SCHEDD_ADS": 14,
    "INVALIDATE_MASTER_ADS": 15,
    "INVALIDATE_SUBMITTOR_ADS": 18,
    "QUERY_ANY_ADS": 48,
    "UPDATE_NEGOTIATOR_AD": 49,
    "QUERY_NEGOTIATOR_ADS": 50,
    "QUERY_MULTIPLE_ADS": 53,
    "QUERY_MULTIPLE_PVT_ADS": 54,
    "CCB_REGISTER": 67,
    "CCB_REQUEST": 68,
    "CCB_REVERSE_CONNECT": 69,
    "UPDATE_OWN_SUBMITTOR_AD": 80,
    "CCB_PROXY_CONNECT": 82,
    "CONTINUE_CLAIM": 401,
    "SUSPEND_CLAIM": 402,
    "DEACTIVATE_CLAIM": 403,
    "DEACTIVATE_CLAIM_FORCIBLY": 404,
    "DEACTIVATE_CLAIM_JOB_DONE": 413,
    "NEGOTIATE": 416,
    "RESCHEDULE": 421,
    "MATCH_INFO": 440,
    "ALIVE": 441,
    "REQUEST_CLAIM": 442,
    "RELEASE_CLAIM": 443,
    "ACTIVATE_CLAIM": 444,
    "VACATE_ALL_CLAIMS": 447,
    "VACATE_CLAIM": 465,
    "VACATE_ALL_FAST": 474,
    "VACATE_CLAIM_FAST": 475,
    "SPOOL_JOB_FILES_WITH_PERMS": 488,
    "TRANSFER_DATA_WITH_PERMS": 489,
    "DRAIN_JOBS": 512,
    "COALESCE_SLOTS": 522,
    "DIRECT_ATTACH": 531,
    "REACTIVATE_CLAIM_CHECK": 554,
    "DEACTIVATE_CLAIM_FINAL_XFER": 561,
    "CA_CMD": 1200,
    "DC_AUTHENTICATE": 60010,
    "DC_INVALIDATE_KEY": 60014,
    "DC_SEC_QUERY": 60040,
    # Named from the listener's side: the first carries a job's input, the second its output.
    "FILETRANS_UPLOAD": 61000,
    "FILETRANS_DOWNLOAD": 61001,
}
_NAMES = {number: name for name, number in COMMANDS.items()}

#: A command by name or number, or any of several.
Commands = str | int | tuple[str | int, ...]


def command_numbers(commands: Commands) -> list[int]:
    each = commands if isinstance(commands, tuple) else (commands,)
    for command in each:
        if isinstance(command, str) and command not in COMMANDS:
            raise HarnessError(f"unknown command {command!r}; {suggest(command, COMMANDS)}")
    return [COMMANDS[command] if isinstance(command, str) else command for command in each]


def command_name(number: int) -> str:
    return _NAMES.get(number, f"command {number}")
