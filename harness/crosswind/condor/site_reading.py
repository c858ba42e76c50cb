"""Has a build's own `condor_config_val` read a site's files, on a host made for that alone.

The host has no route out and none of this machine's files but those that the configuration
names. It is the only place where an `include command` runs, and a lab gets just the outcome.
"""

import posixpath
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from crosswind.condor import config
from crosswind.condor.instance import Instance
from crosswind.condor.redaction import note_secrets, redact
from crosswind.condor.site_settings import Setting
from crosswind.model.errors import ToolHung, UsageError
from crosswind.model.files import printable
from crosswind.model.site_config import MAX_FILES, ROOT_FILE, Layer, read_file, read_folder

_ETC = "/etc/condor"
#: Stands for the site's root file, whose folder is $(CONFIG_ROOT).
_ROOT = f"{_ETC}/crosswind"
_DEADLINE = 30
_SUBSYSTEMS = (
    *("TOOL", "SUBMIT", "MASTER", "SHARED_PORT", "COLLECTOR", "NEGOTIATOR"),
    *("SCHEDD", "SHADOW", "STARTD", "STARTER"),
)
_MAY_DEPEND_ON_READER = re.compile(r"\$\(is|subsystem", re.IGNORECASE)
#: Only says which of this machine's files to bring along. HTCondor decides what they mean.
_INCLUDED = re.compile(r"^\s*@?include\b[^:=\n]*:[ \t]*([^\s|]+)", re.IGNORECASE | re.MULTILINE)
_PRINTED = re.compile(
    r"^# from (?P<origin>.*)"
    r"|^(?P<knob>[^#\s]\S*) (?:= ?(?P<value>.*)|@=end\n(?P<block>(?s:.*?))^@end$)",
    re.MULTILINE,
)


def read_site(sandbox: Instance, layers: Sequence[Layer], facts: config.Knobs) -> list[Setting]:
    """What the layers set, over the sandbox's own configuration and these further `facts`."""
    # A tool that cannot read even Crosswind's own files is at fault itself.
    sandbox.tool("condor_config_val", "LOCAL_DIR")
    reader = _Reader(sandbox, facts)
    for layer in layers:
        reader.read(layer)
    return reader.settings()


class _Reader:
    def __init__(self, sandbox: Instance, facts: config.Knobs) -> None:
        self._sandbox = sandbox
        self._host = sandbox.host
        self._facts = facts
        #: What each of HTCondor's programs has been told so far, by the knob's name in capitals.
        self._seen: dict[str, dict[str, Setting]] = {name: {} for name in _SUBSYSTEMS}
        self._expanded: dict[str, str] = {}
        #: The files brought into the sandbox, by their paths there.
        self._texts: dict[str, str] = {}
        self._host.remove(_ETC)

    def read(self, layer: Layer) -> None:
        self._layer = layer
        self._folder = posixpath.abspath(printable(str(layer.folder)))
        if layer.kind == "tree" or re.match("/(dev|proc)(/|$)", self._folder):
            self._folder = _ETC
            self._host.remove(_ETC)
        self._host.make_folders(_ETC, owner=self._host.service_user)
        self._put(self._folder, layer.texts)
        while self._bring_missing():
            if len(self._texts) > MAX_FILES:
                raise UsageError(f"--config: includes more than the limit of {MAX_FILES} files")
        differs = any(map(_MAY_DEPEND_ON_READER.search, self._texts.values()))
        found = {name: self._new_settings(name) for name in _SUBSYSTEMS[: None if differs else 1]}
        for name, seen in self._seen.items():
            seen.update(found.get(name, found["TOOL"]))

    def settings(self) -> list[Setting]:
        """A knob on which the programs disagree is set for each of them, as in `STARTD.KNOB`."""
        found: dict[str, Setting] = {}
        for name, seen in self._seen.items():
            for key, plain in seen.items():
                each = replace(plain, expanded=self._expanded.get(key) or plain.value)
                if all(other.get(key) == plain for other in self._seen.values()):
                    found[key] = each
                elif "." not in key or key.startswith(f"{name}."):
                    knob = plain.knob if "." in key else f"{name}.{plain.knob}"
                    if "." in key or knob.upper() not in seen:
                        found[knob.upper()] = replace(plain, knob=knob, expanded=plain.value)
        for each in found.values():
            note_secrets({each.knob: each.expanded})
        return list(found.values())

    def _put(self, folder: str, texts: Mapping[str, str]) -> None:
        for name, text in texts.items():
            path = posixpath.normpath(f"{folder}/{printable(name)}")
            self._host.make_folders(posixpath.dirname(path), owner=self._host.service_user)
            # HTCondor miscounts a last line that has no end.
            self._host.write(path, f"{text.removesuffix(chr(10))}\n".encode(), 0o755)
            self._texts[path] = text

    def _full(self, named: str) -> str:
        return posixpath.normpath(posixpath.join(self._folder, named))

    def _local(self, named: str) -> Path:
        """Where a file that the sandbox knows by this name is on this machine."""
        path = self._full(named)
        inside = Path(path).is_relative_to(self._folder)
        return self._layer.folder / Path(path).relative_to(self._folder) if inside else Path(path)

    def _bring(self, named: str) -> bool:
        path, local = self._full(named), self._local(named)
        if self._host.exists(path) or not local.exists():
            return False
        if local.is_dir():
            self._host.make_folders(path, owner=self._host.service_user)
        self._put(path, read_folder(local) if local.is_dir() else {"": read_file(local)})
        return True

    def _bring_missing(self) -> bool:
        """Whether the configuration named a file that the sandbox lacked, and now has."""
        included = {name for text in self._texts.values() for name in _INCLUDED.findall(text)}
        if sum(self._bring(name) for name in included if "$" not in name):
            return True
        try:
            dumped = _parse(self._ask("TOOL", "-dump", "-expanded"))
        except _Refused as refusal:
            named = re.findall(r'Error "(.*)", Line 0|read config source (\S.*)', refusal.said)
            names = [
                each for pair in named for name in pair if name for each in (name, name.split()[0])
            ]
            if any(map(self._bring, names)):
                return True
            raise UsageError(self._explain(refusal.said)) from None
        self._expanded = {each.knob.upper(): each.value for each in dumped}
        places = " ".join(self._expanded.get(f"LOCAL_CONFIG_{k}", "") for k in ("DIR", "FILE"))
        if macros := sorted(name for name in included if "$" in name):
            places += f" {self._ask('TOOL', '-macro', ' '.join(macros))}"
        return sum(map(self._bring, re.findall(r"[^\s,|]+", places))) > 0

    def _new_settings(self, subsystem: str) -> dict[str, Setting]:
        printed = self._ask(subsystem, "-writeconfig:matches_default", "-")
        return {
            each.knob.upper(): replace(each, origin=self._origin(each.origin))
            for each in _parse(printed)
            if not each.origin.startswith((_ROOT, self._host.home, "<"))
        }

    def _origin(self, source: str) -> str:
        return printable(source if source.endswith("|") else str(self._local(source)))

    def _ask(self, subsystem: str, *arguments: str) -> str:
        """Of the present layer, laid over what this program has been told so far."""
        earlier = {each.knob: each.value for each in self._seen[subsystem].values()}
        first = ROOT_FILE if self._layer.kind == "tree" else next(iter(self._layer.texts))
        root = (
            f"include : {self._sandbox.dialect.config_file}\n"
            f"include : {self._host.home}/config.d/10-crosswind\n"
            + config.render({**self._facts, **earlier}, self._sandbox.install)
            + "LOCAL_CONFIG_FILE =\nLOCAL_CONFIG_DIR ="
            + (" .\n" if self._layer.kind == "folder" else f"\ninclude : ./{printable(first)}\n")
        )
        self._host.write(_ROOT, root.encode())
        try:
            done = self._sandbox.try_tool(
                *("condor_config_val", "-subsystem", subsystem, *arguments),
                user=self._host.service_user,
                deadline=_DEADLINE,
                env={"CONDOR_CONFIG": _ROOT},
                cwd=self._folder,
            )
        except ToolHung:
            raise UsageError(
                f"{self._local(first)}: HTCondor had not read it after {_DEADLINE} s; "
                "look for macros that refer to each other, or an included command that hangs"
            ) from None
        if done.status != 0:
            raise _Refused(done.stderr)
        return done.stdout

    def _explain(self, said: str) -> str:
        said = re.sub(r"Configuration Error (Line \d+) .* source (.*)", r'Error "\2", \1:', said)
        place, what = "--config", "it"
        for source, number in re.findall(r'Error "(.*)", Line ([1-9]\d*)', said):
            if text := self._texts.get(self._full(source)):
                place = f"{self._origin(source)}: line {number}"
                what = repr(redact(text.splitlines()[: int(number)][-1].strip())[:100])
                break
        reasons = re.sub(r'.*Warning ".*|.*Error ".*?", Line \d+[^:]*:|Config source', "", said)
        why = redact(" ".join(reasons.split()))[:400] or "correct it"
        return f"{place}: HTCondor {self._sandbox.version} refuses {what}; {why}"


class _Refused(UsageError):
    def __init__(self, said: str) -> None:
        super().__init__(f"--config: HTCondor refuses it; {redact(' '.join(said.split()))}")
        self.said = said


def _parse(printed: str) -> list[Setting]:
    found, origin = [], ""
    for each in _PRINTED.finditer(printed):
        origin = each["origin"] or origin
        if each["knob"]:
            block = textwrap.dedent(each["block"] or "").rstrip("\n")
            found.append(Setting(each["knob"], (each["value"] or block).strip(), origin))
    return found
