"""`crosswind setup`."""

from argparse import Namespace

from crosswind.model.errors import Unavailable
from crosswind.model.platforms import LINUX_I686
from crosswind.run.options import lab_settings
from crosswind.system.cache import Cache


def main(options: Namespace) -> int:
    settings = lab_settings(options, Cache(refresh=options.refresh))
    named_previous = any(each.startswith("previous=") for each in options.build)
    settings.prepare(["candidate", *["previous"] * (options.all or named_previous)])
    if (
        options.all
        and settings.runtimes.usual == "namespace"
        and settings.supply.has("candidate", LINUX_I686)
    ):
        try:
            settings.runtimes.machines.prepare_vm(settings.supply.get("candidate", LINUX_I686))
        except Unavailable as lack:
            print(f"no i686 VM, which the release profile needs: {lack}")
    for build in settings.supply.records():
        print(f"{build.name}: HTCondor {build.version} for {build.platform}, from {build.source}")
    print(f"ready, in {settings.supply.cache.folder}")
    return 0
