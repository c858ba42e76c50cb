"""Where the shipped suites and topologies are: inside the wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ABOVE = _PACKAGE.parents[1]

CHECKOUT: Path | None = (
    _ABOVE
    if _PACKAGE.parent.name == "harness" and (_ABOVE / "suites" / "requirements.toml").exists()
    else None
)
ROOT = CHECKOUT or _PACKAGE
SUITES = ROOT / "suites"
TOPOLOGIES = ROOT / "topologies"
