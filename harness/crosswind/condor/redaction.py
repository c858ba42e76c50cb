"""Takes secrets out of text before it is kept as evidence or shown."""

import re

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
)


def redact(text: str) -> str:
    for secret, replacement in _SECRETS:
        text = secret.sub(replacement, text)
    return text
