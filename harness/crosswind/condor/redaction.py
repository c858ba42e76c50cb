"""Takes secrets out of text before it is kept as evidence or shown."""

import json
import re
from collections.abc import Mapping

_MARK = "[redacted]"
_SECRETS = (
    # A claim id is address#birth#sequence#, then session settings and a key.
    (re.compile(r"(#\d+#\d+#)(?:\[[^\]\n]*\])?[0-9a-fA-F]{16,}"), rf"\1{_MARK}"),
    # A session key on its own, as in CONDOR_PRIVATE_INHERIT and ClaimId variants.
    (re.compile(r"(\[[^\]\n]*(?:Encryption|CryptoMethods)[^\]\n]*\])[0-9a-fA-F]{16,}"), _MARK),
    (re.compile(r"eyJ[\w-]+\.eyJ[\w-]+(?:\.[\w-]*)?"), _MARK),
    (re.compile(r"(?i)(Trans(?:fer)?_?Key\W{1,6})[0-9a-f]+#[0-9a-f]+"), rf"\1{_MARK}"),
    (
        re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|\Z)", re.DOTALL),
        _MARK,
    ),
    (re.compile(r"(://[^\s/:@]+:)[^\s/@]+(?=@)"), rf"\1{_MARK}"),
)

_SECRET_WORD = re.compile(
    r"\w*(password|passwd|passphrase|secret|token|apikey)|pass|pwd?|key|credentials?"
)
#: As the last word of a name, these say that the value is only about a secret.
_ABOUT = re.compile(
    r"files?|dir|directory|path|log|names?|methods|authentication|timeout|interval|lifetime"
    r"|duration|expr|issuer|subject|scopes|audience|debug"
)
_NO_SECRET = re.compile(r"(?i)|true|false|undefined")
_HINT = re.compile("pass|secret|token|key|pw|credential")
_NAME = rf"(?P<name>(?=[\w.]*?(?:{_HINT.pattern}))[\w.]+)"
#: A block, a line of configuration or a --set, a quoted value, and a word of an environment.
_BLOCK, *_IN_A_LINE = [
    re.compile(each, re.IGNORECASE | re.MULTILINE)
    for each in (
        rf"^[ \t]*{_NAME}[ \t]*@=(?P<tag>\w+)\n(?P<value>(?s:.*?))(?=\n@(?P=tag)$)",
        rf"^(?:[ \t]*|--set=(?:\w+:)?){_NAME}[ \t]*=[ \t]*(?P<value>[^\r\n]*)",
        rf"""(?<![\w.]){_NAME}(?:["']: | ?= ?)(?P<q>\\?["'])"""
        r"""(?P<value>(?:\\.|[^\\\n])*?)(?=(?P=q))""",
        rf"""(?<![\w.]){_NAME} ?= ?(?P<value>[^\s"'\\]+)""",
    )
]
#: A shorter value would match innocent text. It is still taken out wherever its name is with it.
_MIN_LENGTH = 6

#: Patterns for the values that this process has given to a lab, which a daemon may print anywhere.
_given: set[str] = set()


def _is_secret(name: str, value: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.rpartition(".")[2]).lower()
    parts = re.findall(r"[a-z]+", words)
    if not parts or parts == ["key"] or _ABOUT.fullmatch(parts[-1]) or _NO_SECRET.fullmatch(value):
        return False
    # HTCondor's own SEC_ knobs hold its policy on tokens and keys, and never one of them.
    if parts[0] == "sec":
        return parts[-1] in ("password", "secret")
    return any(map(_SECRET_WORD.fullmatch, parts))


def note_secrets(knobs: Mapping[str, object]) -> None:
    """From now on, `redact` takes out those of these values that look secret, wherever found."""
    for name, value in knobs.items():
        text = str(value).strip()
        inner = [(m["name"], m["value"]) for form in _IN_A_LINE[1:] for m in form.finditer(text)]
        secrets = [each for key, each in [(name, text), *inner] if _is_secret(key, each)]
        for line in (line.strip(" \t\"'") for each in secrets for line in each.splitlines()):
            if len(line) >= _MIN_LENGTH:
                edge = r"\b" if line.isalpha() or line.isdigit() else ""
                forms = (line, json.dumps(line)[1:-1], repr(line)[1:-1], line.replace("/", r"\/"))
                _given.update(f"{edge}{re.escape(form)}{edge}" for form in forms)


def redact_value(name: str, value: str) -> str:
    return _MARK if _is_secret(name, value) else redact(value)


def _without_value(match: re.Match[str]) -> str:
    if not _is_secret(match["name"], match["value"].strip()):
        return match[0]
    return match[0][: match.start("value") - match.start()] + _MARK


def redact(text: str) -> str:
    for secret, replacement in _SECRETS:
        text = secret.sub(replacement, text)
    for value in sorted(_given, key=len, reverse=True):
        text = re.sub(value, _MARK, text)
    lines = _BLOCK.sub(_without_value, text).split("\n")
    # Few lines have a hint, and the forms are slow on the rest.
    return "\n".join(_redact_line(n) if _HINT.search(n.casefold()) else n for n in lines)


def _redact_line(line: str) -> str:
    for form in _IN_A_LINE:
        line = form.sub(_without_value, line)
    return line
