"""`crosswind setup`."""

from argparse import Namespace

from crosswind.builds.cache import Cache
from crosswind.plugin.choices import lab_settings


def main(options: Namespace) -> int:
    settings = lab_settings(options, Cache(refresh=options.refresh))
    named_previous = any(each.startswith("previous=") for each in options.build)
    settings.prepare(["candidate", *["previous"] * (options.all or named_previous)])
    for build in settings.supply.records():
        print(f"{build.name}: HTCondor {build.version} for {build.platform}, from {build.source}")
    print(f"ready, in {settings.supply.cache.folder}")
    return 0
