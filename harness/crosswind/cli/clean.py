"""`crosswind clean`. Hosts end with their run, so there is seldom anything to remove."""

import sys
from argparse import Namespace
from contextlib import closing

from crosswind.builds.install import own
from crosswind.lab.registry import remove_dead_entries
from crosswind.model.errors import Unavailable
from crosswind.system.cache import Cache
from crosswind.system.containers.engine import Engine
from crosswind.system.containers.owner import remove_abandoned_containers


def _containers() -> list[str]:
    try:
        engine = Engine()
    except Unavailable as error:
        # Most machines that use namespaces have no engine, and need not hear of it.
        if "No such file" not in str(error):
            print(f"containers were not looked at: {error}", file=sys.stderr)
        return []
    with closing(engine):
        return [f"the container {name}" for name in remove_abandoned_containers(engine)]


def main(options: Namespace) -> int:
    cache = Cache()
    removed: list[object] = [*cache.remove_abandoned(), *remove_dead_entries(cache)]
    removed += _containers()
    if options.builds:
        removed += cache.remove(own.RECIPE_PREFIX)
    print("\n".join(f"removed {each}" for each in removed) or "nothing to remove")
    return 0
