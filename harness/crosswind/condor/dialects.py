"""The dialect in which to speak to a host's HTCondor."""

from crosswind.builds.build import Build
from crosswind.condor.dialect import Dialect
from crosswind.condor.posix import PosixDialect
from crosswind.model.errors import Unavailable
from crosswind.model.platforms import LINUX
from crosswind.runtimes.host import Host
from crosswind.system.cache import Cache


def dialect_for(host: Host, build: Build, cache: Cache) -> Dialect:
    if build.platform in LINUX:
        return PosixDialect(host, build)
    # These bring in paramiko, which is slow to load.
    from crosswind.condor.windows import WindowsDialect  # noqa: PLC0415
    from crosswind.runtimes.windows.channel import build_probe  # noqa: PLC0415
    from crosswind.runtimes.windows.host import WindowsHost  # noqa: PLC0415

    assert isinstance(host, WindowsHost)
    if host.system.wine:
        raise Unavailable(f"{host.agent.name} runs Wine, which gives no Windows result")
    return WindowsDialect(host, build, build_probe(cache))
