"""Turns bytes into text, where nobody said how they are encoded."""

from collections.abc import Sequence

import charset_normalizer

#: What editors, shells and mail programs save logs as.
SAVED_AS = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252")


def encoding_of(sample: bytes, among: Sequence[str] = SAVED_AS) -> str | None:
    """The codec that reads `sample` best, or None if it is not text in any of them."""
    best = charset_normalizer.from_bytes(
        sample, cp_isolation=list(among), preemptive_behaviour=False
    ).best()
    return best.encoding if best is not None else None


def decode(data: bytes, among: Sequence[str] = SAVED_AS) -> str:
    """Never fails: a byte that cannot be read becomes U+FFFD. A byte order mark is dropped."""
    return data.decode(encoding_of(data, among) or "utf_8", "replace").removeprefix("\ufeff")
