"""What no test may leave in a host's logs unless it planned to."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from crosswind.condor.logs import LogLine, parse_log
from crosswind.condor.sanitizers import Report
from crosswind.condor.transitions import Transition
from crosswind.model.failures import Failure

_EXIT = re.compile(r"The (\w+) \(pid (\d+)\) (died.*|exited with status (-?\d+).*|was killed.*)")
#: On Windows a crash is a negative status, which HTCondor calls a signal, an exception or neither.
_CRASHED = r"(?:signal (?:4|6|7|8|11)\b|(?:signal|exception|status) -\d+)"
_CHILD_CRASH = re.compile(
    rf"(Starter|Shadow|Local starter) pid (\d+) (?:for job \S+ )?"
    rf"(?:died|exited) (?:on|with) {_CRASHED}"
)
_STACK_DUMP = re.compile(
    r"(?:Caught (signal \d+).*\n)?Stack dump for process (\d+).*((?:\n.*\[0x[0-9a-f]+\]$)*)",
    re.MULTILINE,
)
_EXCEPTION = re.compile(r"(?:\(pid:(\d+)\) .*)?Intercepting an unhandled exception")
#: SIGBUS and SIGSEGV, and the access violation and in-page error of Windows.
_BAD_ACCESS = re.compile(r"signal (7|11)\b|-107374181[89]")
_DAEMON_OF_LOG = {"start": "startd", "sched": "schedd", "sharedport": "shared_port"}

#: Daemons by lower-case name, and processes by pid.
Planned = Collection[str | int]


@dataclass(frozen=True)
class _Sign:
    """One log's word that a process ended."""

    daemon: str
    pid: int
    how: str
    text: str
    crash: bool = True
    #: The frames that the process itself logged.
    dump: str = ""

    def is_planned(self, planned: Planned) -> bool:
        """A process that was told to stop, or was frozen, still has no excuse for a bad access."""
        return self.daemon in planned or (self.pid in planned and not _BAD_ACCESS.search(self.how))


def deaths(
    host: str,
    logs: Mapping[str, str],
    planned: Planned,
    backtrace: Callable[[int], str] = lambda pid: "",
) -> list[Failure]:
    """One failure for each process that ended unplanned. `logs` has each file's text."""
    master_log = parse_log("".join(text for name, text in logs.items() if "MasterLog" in name))
    signs = [*_exits(master_log), *(s for name, text in logs.items() for s in _crashes(name, text))]
    processes: dict[tuple[str, int], list[_Sign]] = defaultdict(list)
    for sign in signs:
        if not sign.is_planned(planned):
            processes[sign.daemon, sign.pid].append(sign)
    return [
        Failure(
            "crash" if (crash := any(sign.crash for sign in own)) else "exit",
            "; ".join(dict.fromkeys(f"{host}: {sign.text}" for sign in own)),
            host,
            daemon,
            seen="\n".join(sign.how for sign in own),
            stack=(backtrace(pid) or max(sign.dump for sign in own)) if crash else "",
        )
        for (daemon, pid), own in processes.items()
    ]


def sanitizer_failures(
    host: str, reports: Iterable[Report], symbolised: Callable[[str], str]
) -> list[Failure]:
    """One for each mistake in each program. No plan excuses them."""
    failures = []
    for (program, headline), report in {(r.program, r.headline): r for r in reports}.items():
        text, daemon = f"{host}: in {program}, {headline}", program.removeprefix("condor_")
        stack = symbolised(report.body)
        failures.append(Failure("sanitizer", text, host, daemon, seen=stack, stack=stack))
    return failures


def illegal_transitions(host: str, transitions: Iterable[Transition]) -> list[Failure]:
    return [
        Failure("transition", f"{host}: illegal transition {each}", host, "startd", seen=str(each))
        for each in transitions
        if not each.is_legal
    ]


def _exits(master_log: Sequence[LogLine]) -> Iterator[_Sign]:
    """An exit with status 0 was asked for, unless the master then restarts the daemon."""
    for number, line in enumerate(master_log):
        if ended := _EXIT.match(line.text):
            daemon, how = ended[1].lower(), ended[3]
            restart = rf"restarting \S*{daemon}\S* in \d+ seconds"
            after = master_log[number + 1 : number + 6]
            if ended[4] != "0" or any(re.match(restart, n.text, re.IGNORECASE) for n in after):
                crash = bool(re.search(_CRASHED, how))
                yield _Sign(daemon, int(ended[2]), how, f"the {daemon} {how}", crash)


def _crashes(log_name: str, text: str) -> Iterator[_Sign]:
    stem = log_name.partition("Log")[0].lower()
    daemon = _DAEMON_OF_LOG.get(stem, stem)
    crashed = f"the {daemon} crashed: {log_name} has"
    # The master may not have reported the signal yet, so take it from the daemon's own words.
    for signal, pid, frames in _STACK_DUMP.findall(text) if "Stack dump" in text else ():
        how = f"a stack dump after {signal}" if signal else "a stack dump"
        yield _Sign(daemon, int(pid), how, f"{crashed} a stack dump", dump=frames.strip())
    for pid in _EXCEPTION.findall(text) if "unhandled exception" in text else ():
        how = "an unhandled exception"
        yield _Sign(daemon, int(pid or 0), how, f"{crashed} {how}")
    for found in _CHILD_CRASH.finditer(text):
        child = found[1].lower().removeprefix("local ")
        yield _Sign(child, int(found[2]), found[0], f"a {child} crashed: {found[0]}")
