"""`--config [ROLE=]FILE`: a site's own HTCondor configuration, laid over the hosts.

A real site's files also say where its machines and folders are. In a lab those lines would point
at nothing, so they are set aside and reported, and the rest reaches HTCondor as it was written.
"""

import hashlib
import os
import re
import typing
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from crosswind.model import files
from crosswind.model.errors import UsageError
from crosswind.model.topology import Role

MAX_BYTES = 1 << 20

ROLES: tuple[str, ...] = typing.get_args(Role)

_DAEMON = "(MASTER|COLLECTOR|NEGOTIATOR|SCHEDD|SHADOW|STARTD|STARTER|SHARED_PORT|PROCD)"
#: What the topology and the build decide, and what Crosswind needs in order to read the logs.
_LABS_OWN = re.compile(
    rf"""(CONDOR|COLLECTOR|NEGOTIATOR|CONDOR_VIEW|TCP_FORWARDING)_HOST | CCB_ADDRESS | DAEMON_LIST
    | FLOCK_(TO|COLLECTOR_HOSTS|NEGOTIATOR_HOSTS) | NETWORK_(INTERFACE|HOSTNAME) | TRUST_DOMAIN
    | RELEASE_DIR | LOCAL_DIR | S?BIN | LIB | LIBEXEC | LOG | SPOOL | EXECUTE | LOCK | RUN
    | LOCAL_CONFIG_(DIR|FILE) | REQUIRE_LOCAL_CONFIG_FILE | CONDOR_IDS | JOB_QUEUE_LOG
    | SEC_(PASSWORD|TOKEN|TOKEN_SYSTEM)_DIRECTORY | SEC_TOKEN_POOL_SIGNING_KEY_FILE
    | {_DAEMON}_(LOG|ADDRESS_FILE) | DEBUG_TIME_FORMAT | LOGS_USE_TIMESTAMP | LOG_TO_SYSLOG
    | BASE_CGROUP | ENABLE_KERNEL_TUNING""",
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(r"((?:[\w.]|\$\([\w.:]+\))+)\s*(?:=|@=\s*(\S+)$)")
_DIRECTIVE = re.compile(r"(use\s+\w+\s*:|(error|warning)\s*:|(if|elif)\b|(else|endif)$)", re.I)
#: The files in a configuration folder that HTCondor passes over.
_LEFTOVER = re.compile(r"[.#].*|.*(~|\.(rpmsave|rpmnew|dpkg-old|dpkg-dist|cfsaved|bak))")


@dataclass(frozen=True)
class Layer:
    path: Path
    #: None for every host.
    role: str | None
    text: str
    #: The names of the settings that were left out.
    set_aside: tuple[str, ...]


@dataclass(frozen=True)
class SiteConfig:
    layers: tuple[Layer, ...] = ()

    def text_for(self, roles: Iterable[str]) -> str:
        wanted = {None, *roles}
        return "".join(layer.text for layer in self.layers if layer.role in wanted)

    def notes(self) -> list[str]:
        """What the user might expect to take effect, and does not."""
        notes = []
        for layer in self.layers:
            if layer.set_aside:
                notes.append(f"{layer.path}: the lab keeps its own {', '.join(layer.set_aside)}")
            elif not layer.text:
                notes.append(f"{layer.path}: has no settings")
        return notes

    @property
    def sha256(self) -> str:
        """Of what reaches the hosts, wherever the files were. Empty with no configuration."""
        content = repr([(layer.role, layer.text) for layer in self.layers])
        return hashlib.sha256(content.encode()).hexdigest() if self.layers else ""


def load_site_config(options: Sequence[str], knobs: Sequence[str] = ()) -> SiteConfig:
    """Each option names a file, or a folder such as `config.d`. Later ones win."""
    layers = []
    for option in options:
        role, text = None, option
        if prefixed := re.fullmatch(r"([\w-]+)=(.*)", option):
            role, text = prefixed[1].lower(), prefixed[2]
            if role not in ROLES:
                fix = files.suggest(role, ROLES)
                raise UsageError(f"--config: unknown role {prefixed[1]!r}; {fix}")
        if not text:
            raise UsageError("--config: no file is named; write --config [ROLE=]FILE")
        path = Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib raises on an unknown user
        layers += [_read_layer(each, role) for each in _files_of(path)]
    return SiteConfig((*layers, *map(_knob_layer, knobs)))


def _knob_layer(option: str) -> Layer:
    if not (given := re.fullmatch(r"(?:([\w-]+):)?\s*([\w.]+)\s*=(.*)", option)):
        raise UsageError("--set: write [ROLE:]KNOB=VALUE, on one line")
    if (role := given[1] and given[1].lower()) and role not in ROLES:
        raise UsageError(f"--set: unknown role {given[1]!r}; {files.suggest(role, ROLES)}")
    line = f"{given[2]} = {given[3]}\n"
    if own := _labs_own(line, "--set"):
        return Layer(Path("--set"), role, "", (own,))
    return Layer(Path("--set"), role, line, ())


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := [p for p in path.glob("*") if p.is_file() and not _LEFTOVER.fullmatch(p.name)]:
        return sorted(found)
    raise UsageError(f"{path}: the folder has no configuration files; check the path")


def _read_layer(path: Path, role: str | None) -> Layer:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path}: past the limit of {MAX_BYTES >> 20} MiB; check the path")
    kept, set_aside = [], []
    open_ifs: list[int] = []
    for number, statement in _statements(path):
        place, first = f"{path}: line {number}", statement.split("\n")[0]
        if own := _labs_own(first, place):
            set_aside.append(own)
            continue
        kept.append(f"{statement}\n")
        keyword = "" if _ASSIGNMENT.match(first) else re.split(r"\W", first.lower())[0]
        if keyword == "if":
            open_ifs.append(number)
        elif keyword in ("elif", "else", "endif") and not open_ifs:
            raise UsageError(f"{place}: `{keyword}` has no `if`; remove it")
        elif keyword == "endif":
            open_ifs.pop()
    if open_ifs:
        raise UsageError(f"{path}: line {open_ifs[-1]}: `if` is never closed; add `endif`")
    return Layer(path, role, "".join(kept), tuple(dict.fromkeys(set_aside)))


def _statements(path: Path) -> Iterator[tuple[int, str]]:
    """Without comments, with continued lines joined, and with each `@=` block in one piece."""
    lines = enumerate(files.read_text(path).split("\n"), start=1)
    for number, raw in lines:
        line = raw.strip()
        if not line or line.startswith("#"):
            continue
        while line.endswith("\\"):
            rest = (each.strip() for _, each in lines if not each.lstrip().startswith("#"))
            line = line[:-1] + next(rest, "")
        if (assignment := _ASSIGNMENT.match(line)) and (tag := assignment[2]):
            for _, each in lines:
                line += f"\n{each}"
                if each.strip() == f"@{tag}":
                    break
            else:
                raise UsageError(f"{path}: line {number}: `@={tag}` is never closed; add `@{tag}`")
        yield number, line


def _labs_own(line: str, place: str) -> str | None:
    """The setting's name if the lab decides it. Refuses a line that cannot be laid over a host."""
    if assignment := _ASSIGNMENT.match(line):
        knob = assignment[1].upper().rpartition(".")[2]
        if knob in ("ARCH", "OPSYS"):
            raise UsageError(f"{place}: a host may not imitate a platform; remove {knob}")
        return knob if _LABS_OWN.fullmatch(knob) else None
    if re.match(r"@?include\b", line, re.IGNORECASE):
        raise UsageError(
            f"{place}: a lab's hosts do not have the file or command to include; "
            "give its text with a --config of its own"
        )
    if not _DIRECTIVE.match(line):
        raise UsageError(
            f"{place}: {line[:60]!r} is not HTCondor configuration; write KNOB = value"
        )
    return "ROLE" if re.match(r"use\s+role\s*:", line, re.IGNORECASE) else None
