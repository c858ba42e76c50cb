"""`crosswind setup`."""

from argparse import Namespace

from crosswind.run.options import lab_settings
from crosswind.system.cache import Cache


def main(options: Namespace) -> int:
    settings = lab_settings(options, Cache(refresh=options.refresh))
    named_previous = any(each.startswith("previous=") for each in options.build)
    settings.prepare(["candidate", *["previous"] * (options.all or named_previous)])
    if options.all:
        settings.prepare_methods()
        for target, lack in settings.prepare_guests().items():
            print(f"no {target} host, which the release profile needs: {lack}")
    for each in settings.supply.records():
        print(f"{each.name}: HTCondor {each.version} for {each.platform}, from {each.source}")
    print(f"ready, in {settings.supply.cache.folder}")
    return 0
