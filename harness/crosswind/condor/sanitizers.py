"""Where a build with AddressSanitizer or UBSan is told to write its reports, and how they read."""

import re
from dataclasses import dataclass

#: A process reports to `sanitizer.PROGRAM.PID` in the host's scratch, where any account may write.
REPORT_FILE = re.compile(r"sanitizer\.(.+)\.(\d+)$")

_HEADLINE = re.compile(
    r"^(?:==\S*\d== ?ERROR: (?P<found>\w+Sanitizer\b.*?)(?: on (?:unknown )?address .*| \(pc .*)?"
    r"|(?:\S*/)?(?P<place>\S+): runtime error: (?P<undefined>.*))$",
    re.MULTILINE,
)
_ADDRESS = re.compile(r"0x[0-9a-f]{5,}")


@dataclass(frozen=True)
class Report:
    program: str
    pid: int
    #: The same for each occurrence of one mistake, so it has no addresses.
    headline: str
    #: The rest, with its stacks.
    body: str
    #: Whether the sanitizer then ends the process.
    fatal: bool


def environment(scratch: str) -> dict[str, str]:
    """A daemon's standard error leads nowhere. Other builds ignore these variables."""
    common = f"log_path={scratch}/sanitizer:log_exe_name=1:symbolize=0"
    return {
        # HTCondor's programs exit without freeing their memory, which harms nobody.
        # The probe and the clock are loaded before the sanitizer, and leave its memory alone.
        "ASAN_OPTIONS": f"{common}:detect_leaks=0:verify_asan_link_order=0",
        "UBSAN_OPTIONS": f"{common}:print_stacktrace=1",
    }


def parse_reports(file_name: str, text: str) -> list[Report]:
    """UBSan lets a process go on, so one file can hold many."""
    if not (name := REPORT_FILE.match(file_name)):
        return []
    starts = list(_HEADLINE.finditer(text))
    ends = [*(each.start() for each in starts[1:]), len(text)]
    return [
        Report(
            name[1],
            int(name[2]),
            _ADDRESS.sub("0x...", at["found"] or f"UBSan: {at['place']}: {at['undefined']}"),
            text[at.end() : end].partition("SUMMARY: ")[0].strip("\n"),
            fatal=bool(at["found"]),
        )
        for at, end in zip(starts, ends, strict=False)
    ]
