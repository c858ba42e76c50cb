"""Decides which of a site's settings can be laid over a lab's hosts.

A real site's files also say where its machines and folders are. In a lab those settings would
point at nothing, so they are left out, and so is whatever cannot work without them.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from crosswind.condor.config import DAEMONS, LABEL
from crosswind.condor.redaction import redact, redact_value
from crosswind.condor.timers import lab_timers, timer_records
from crosswind.model.errors import UsageError
from crosswind.model.files import printable
from crosswind.model.placement import DOMAIN
from crosswind.model.results import Fate, SettingRecord, TimerRecord
from crosswind.model.site_config import SiteConfig
from crosswind.model.variants import Timers

_RUNNING = {"MASTER", "SHARED_PORT", *(n.upper() for names in DAEMONS.values() for n in names)}
_DAEMON = "|".join([*sorted(_RUNNING), "SHADOW", "STARTER", "PROCD"])
_HOSTS = r"(CONDOR|COLLECTOR|NEGOTIATOR|CONDOR_VIEW|TCP_FORWARDING)_HOST | CCB_ADDRESS | FLOCK_TO"
_LABS_OWN = {
    "the topology decides the hosts and their daemons": rf"""{_HOSTS} | DAEMON_LIST | TRUST_DOMAIN
        | FLOCK_(COLLECTOR|NEGOTIATOR)_HOSTS | NETWORK_(INTERFACE|HOSTNAME) | {LABEL}""",
    "the lab has its own folders, accounts and keys": rf"""RELEASE_DIR | LOCAL_DIR | S?BIN | LIB
        | LIBEXEC | LOG | SPOOL | EXECUTE | LOCK | RUN | JOB_QUEUE_LOG | ({_DAEMON})_ADDRESS_FILE
        | LOCAL_CONFIG_(DIR|FILE|DIR_EXCLUDE_REGEXP) | REQUIRE_LOCAL_CONFIG_FILE | CONDOR_IDS
        | SEC_(PASSWORD|TOKEN|TOKEN_SYSTEM)_DIRECTORY
        | SEC_(PASSWORD|TOKEN_POOL_SIGNING_KEY)_FILE""",
    "Crosswind has to read the logs and follow its jobs": rf"""({_DAEMON})_LOG | DEBUG_TIME_FORMAT
        | LOGS_USE_TIMESTAMP | LOG_TO_SYSLOG | DEFAULT_USERLOG_FORMAT_OPTIONS
        | STARTER_JOB_ENVIRONMENT""",
    "the hosts share this machine's kernel": "BASE_CGROUP | ENABLE_KERNEL_TUNING",
}


@dataclass(frozen=True)
class Setting:
    knob: str
    #: As written, but that a reference to the knob itself has been replaced.
    value: str
    #: The file that it came from.
    origin: str
    #: With every macro replaced, as it would be at the site.
    expanded: str = ""
    fate: Fate = "kept"
    reason: str = ""

    @property
    def bare(self) -> str:
        """The knob without a prefix such as `STARTD.`."""
        return self.knob.upper().rpartition(".")[2]


def sort_out(settings: Iterable[Setting]) -> list[Setting]:
    """The same settings, each with its fate."""
    judged = [_judge(each) for each in settings]
    while True:
        gone = [each for each in judged if each.fate != "kept"]
        again = [_dangle(each, gone) if each.fate == "kept" else each for each in judged]
        if again == judged:
            return judged
        judged = again


def setting_records(by_role: Mapping[str, Sequence[Setting]]) -> list[SettingRecord]:
    """One for each setting, however many roles have it."""
    holders: dict[Setting, list[str]] = {}
    for role, settings in by_role.items():
        for each in settings:
            holders.setdefault(replace(each, expanded=""), []).append(role)
    return [
        SettingRecord(
            knob=each.knob,
            value=redact_value(each.knob, each.value),
            fate=each.fate,
            reason=each.reason,
            origin=redact(each.origin),
            roles=roles if len(roles) < len(by_role) else [],
        )
        for each, roles in holders.items()
    ]


def timers_in_force(by_role: Mapping[str, Sequence[Setting]], timers: Timers) -> list[TimerRecord]:
    return timer_records(
        {
            role: {
                **lab_timers(timers),
                **{s.knob: redact(s.expanded) for s in settings if s.fate == "kept"},
            }
            for role, settings in by_role.items()
        }
    )


def notes(config: SiteConfig, records: Sequence[SettingRecord]) -> list[str]:
    """What the user might expect to take effect, and does not."""
    given = [str(layer.folder / name) for layer in config.layers for name in layer.texts]
    lines = []
    for origin in dict.fromkeys([*given, *(each.origin for each in records)]):
        if not (own := [each for each in records if each.origin == origin]):
            lines.append(f"{printable(origin)}: no setting in force comes from it")
        for fate, words in (("left out", "the lab keeps its own"), ("dangling", "left dangling:")):
            if knobs := dict.fromkeys(each.knob.upper() for each in own if each.fate == fate):
                lines.append(f"{origin}: {words} {', '.join(knobs)}")
    return lines


def _judge(setting: Setting) -> Setting:
    if setting.bare in ("ARCH", "OPSYS"):
        problem = f"a host may not imitate a platform; remove {setting.bare}"
        raise UsageError(f"{setting.origin}: {problem}")
    for reason, knobs in _LABS_OWN.items():
        if re.fullmatch(knobs, setting.bare, re.VERBOSE | re.IGNORECASE):
            return replace(setting, fate="left out", reason=reason)
    return setting


def _dangle(setting: Setting, gone: Sequence[Setting]) -> Setting:
    reason = next(filter(None, (_need(setting, each) for each in gone)), None)
    return replace(setting, fate="dangling", reason=reason) if reason else setting


def _need(setting: Setting, gone: Setting) -> str | None:
    """Why the setting cannot work without `gone`. A macro that is left out has the lab's value."""
    if gone.fate == "dangling":
        used = re.search(rf"\$\w*\({re.escape(gone.knob)}[:,)]", setting.value, re.IGNORECASE)
        return f"it uses {gone.knob}, which is dangling" if used else None
    if gone.bare == "DAEMON_LIST":
        for daemon in sorted({*re.findall(r"\w+", gone.expanded.upper())} - _RUNNING):
            controls = setting.bare.endswith("_CONTROLLER") and setting.expanded.upper() == daemon
            if controls or re.match(rf"(MASTER_)?{daemon}([_.]|$)", setting.knob.upper()):
                return f"it is for {daemon}, which only the site's DAEMON_LIST starts"
    if re.fullmatch(_HOSTS, gone.bare, re.VERBOSE):
        for host in sorted(_host_names(gone.expanded) & _host_names(setting.value)):
            return f"it names {host}, which is the site's {gone.knob} and is not in the lab"
    return None


def _host_names(value: str) -> set[str]:
    names = re.findall(r"[\w-]+(?:\.[\w-]+)+", value.lower())
    return {name for name in names if not name.endswith(DOMAIN) and name != "127.0.0.1"}
