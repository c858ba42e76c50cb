"""What two runs must have in common for their results to mean the same."""

from crosswind.model.results import Run
from crosswind.model.variants import name_of


def _conditions(run: Run) -> dict[str, object]:
    return {
        "versions of Crosswind": run.crosswind,
        "profiles": run.profile,
        "selections": run.selection,
        "runtimes": run.runtime,
        "variants": name_of(run.variant) or "the default",
        "site configuration": run.config_sha256[:12],
        "known issues": run.known_issues_sha256[:12],
        "requirements": run.requirements_sha256[:12],
        "allowances for a slow build": run.slowdown,
        "functions knocked out": ", ".join(run.knocked_out),
        "numbers of functions watched": len(run.functions),
        "--strict-known": run.strict_known,
    }


def differences(one: Run, other: Run) -> list[str]:
    """Each as in "profiles (smoke and release)"."""
    theirs = _conditions(other)
    return [
        f"{name} ({value or 'none'} and {theirs[name] or 'none'})"
        for name, value in _conditions(one).items()
        if value != theirs[name]
    ]
