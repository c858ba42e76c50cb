"""The log lines that point to a cause, in the wording of HTCondor 6.6 to 25."""

import re
from dataclasses import dataclass

_ADDRESS = r"(\d+\.\d+\.\d+\.\d+|\[[0-9a-f:]+\])"
_REST = r"[^\r\n]"


@dataclass(frozen=True)
class Sign:
    kind: str
    #: How the pattern begins. Looking for this first is what makes a scan quick.
    needle: bytes
    #: Its groups tell one sighting from another, so they hold no pid, time or source port.
    pattern: re.Pattern[bytes]


def _sign(kind: str, needle: str, rest: str = "") -> Sign:
    return Sign(kind, needle.encode(), re.compile((re.escape(needle) + rest).encode()))


SIGNS = (
    _sign("started", " STARTING UP"),
    _sign("own address", "DaemonCore: ", rf"[Cc]ommand [Ss]ocket at <{_ADDRESS}:"),
    _sign(
        "connect",
        "attempt to connect to <",
        rf"{_ADDRESS}:(\d+)[^>\n]*> failed: (?:{_REST}{{0,80}}?errno = (\d+)|timed out)",
    ),
    _sign("connect", "Can't connect to <", rf"{_ADDRESS}:(\d+)[^>\n]*>:\d+, errno = (\d+)"),
    _sign("reset", "condor_read()", rf"{_REST}{{0,400}}?errno ?= ?(?:104|10054)\b"),
    _sign("reset", "condor_write()", rf"{_REST}{{0,400}}?errno ?= ?(?:104|10054)\b"),
    _sign(
        "claim failed",
        " send REQUEST_CLAIM to startd",
        rf"(?!{_REST}*(?:TCP connection to|DENIED|AUTHENTICATE)) ?(?:at )?(?:\S+ )?<?{_ADDRESS}?",
    ),
    _sign("claim failed", "Response problem from startd", rf"(?:[^<\n]{{0,120}}<{_ADDRESS})?"),
    _sign("claim failed", "DCStartd::activateClaim: Failed to", "()"),
    _sign("collector", "TCP connection to collector ", r"(\S+) (?:\S+ )?failed"),
    _sign("collector", "Can't send UPDATE_", r"\w+ to collector ([^\s:]+)"),
    _sign("collector name", "Can't resolve collector ", r"([^\s;]+)"),
    _sign("update failed", " non-blocking update to <", rf"{_ADDRESS}:(\d+)"),
    _sign(
        "denied",
        "PERMISSION DENIED to ",
        rf"({_REST}{{1,100}}?) from host <?{_ADDRESS}\S* for command \d+ \(([^)\n]+)\)"
        r"(?:, access level (\w+))?",
    ),
    _sign("name mismatch", "forward resolution of ", rf"(\S+) doesn't match {_ADDRESS}"),
    _sign(
        "authentication",
        "required authentication with ",
        rf"(\w+ [^\s?]+){_REST}{{0,300}}? failed, so aborting command (\w+)",
    ),
    _sign("token requested", "Token requested; please ask collector ", r"(\S+)"),
    _sign("flock lists", "Flocking disabled"),
    _sign("hung", " appears hung!"),
    _sign("killed as hung", " was killed because it was no longer responding"),
    _sign("exit", ") exited with status "),
    _sign("exit", ") died due to "),
    _sign(
        "restart",
        "restarting ",
        rf"(?:{_REST}{{0,200}}[/\\])?(?:condor_)?([\w-]+)(?:\.\w+)? in \d+ seconds",
    ),
    _sign("exception", 'ERROR "', rf'{_REST}*" at line'),
    _sign("stack dump", "Stack dump for process"),
    _sign("no interface", "Failed to determine my IP address"),
    _sign("no interface", " address was detected.  Ensure"),
    _sign("no interface", "Something went wrong identifying my hostname"),
    _sign("no interface", "Command Socket at", r" *(?:\(null\)|<>)? *\r?\n"),
    _sign("no interface", "select, error # = 10038"),
    _sign("own name", "init_local_hostname", rf"{_REST}{{0,60}}(?:EAI_AGAIN|never succeeded)"),
    _sign("no free port", "failed to bind any port within ", r"\((\d+) ~ (\d+)\)"),
    _sign("full disk", "No space left on device"),
)
