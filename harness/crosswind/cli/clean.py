"""`crosswind clean`. Namespace hosts end with their run, so they leave nothing to remove."""

from argparse import Namespace

from crosswind.builds.cache import Cache
from crosswind.lab.registry import remove_dead_entries


def main(options: Namespace) -> int:
    cache = Cache()
    removed: list[object] = [*cache.remove_abandoned(), *remove_dead_entries(cache)]
    print("\n".join(f"removed {each}" for each in removed) or "nothing to remove")
    return 0
