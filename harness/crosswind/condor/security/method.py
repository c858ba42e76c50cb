"""What a method of authentication is: the credentials and knobs that it gives to a lab's hosts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar

from crosswind.builds.build import Build
from crosswind.builds.supply import Supply
from crosswind.condor.config import Knobs, trust_domain
from crosswind.condor.instance import Instance
from crosswind.model.platforms import LINUX
from crosswind.runtimes.host import Host

#: A host's certificates, keytab and map file, as a knob's value spells their folder.
FOLDER = "$(LOCAL_DIR)/security"
MAP_FILE = {"CERTIFICATE_MAPFILE": f"{FOLDER}/map"}


@dataclass(frozen=True)
class Pool:
    name: str
    #: A manager comes first.
    members: Sequence[Instance]
    #: The submit hosts that flock here.
    visitors: Sequence[Instance]

    def identities(self) -> dict[Instance, str]:
        """Who each host is to this pool. Every method that can tell hosts apart uses these."""
        users = {**dict.fromkeys(self.members, "condor"), **dict.fromkeys(self.visitors, "flock")}
        return {node: f"{user}@{trust_domain(self.name)}" for node, user in users.items()}


@dataclass(frozen=True)
class Servers:
    """How a method gets a server of its own into the lab."""

    supply: Supply
    #: Boots a host of this name from this root, and puts it in DNS. It ends with the lab.
    boot: Callable[[str, Build], Host]


class Method(ABC):
    """One is made for each lab that uses it, and serves all the pools that do."""

    #: As HTCondor's knobs and ads spell it. Empty if hosts do not authenticate.
    spelled: ClassVar[str]
    #: The file name of a library that HTCondor must be built with, up to its version.
    library: ClassVar[str] = ""

    def __init__(self, pools: Sequence[Pool], servers: Servers) -> None:
        """Gives every member and visitor its credentials."""
        self.pools = pools
        self.servers = servers
        self.hosts = list(dict.fromkeys(node for pool in pools for node in pool.identities()))
        self.give_credentials()

    @classmethod
    def lacks(cls, build: Build) -> str | None:
        if build.platform not in LINUX:
            return "Crosswind secures a Windows host only with IDTOKENS"
        if cls.library and _built_without(build.root, build.release_dir, cls.library):
            return f"{build.source} for {build.platform} was built without {cls.spelled}"
        return None

    @classmethod
    def prepare(cls, supply: Supply) -> None:
        """Fetches ahead of time what its first lab would have to wait for."""
        return

    @abstractmethod
    def give_credentials(self) -> None: ...

    @abstractmethod
    def member_knobs(self, pool: Pool) -> Knobs:
        """What each host of the pool needs, beyond the lab's own configuration."""

    def visitor_knobs(self) -> Knobs:
        """What a submit host needs in order to flock to a pool of this method."""
        return {}

    def visitors_offer(self) -> str:
        """The method by which such a host authenticates."""
        return self.spelled


def put(node: Instance, name: str, content: bytes, mode: int = 0o644) -> None:
    """Writes a file into `FOLDER`."""
    folder = f"{node.host.home}/security"
    if not node.host.exists(folder):
        node.host.make_folders(folder)
    node.host.write(f"{folder}/{name}", content, mode)


def put_map(pool: Pool, method: str, name_of: Callable[[Instance], str]) -> None:
    """Gives the members the map from each host's authenticated name to its identity."""
    lines = (f'{method} "{name_of(node)}" {who}\n' for node, who in pool.identities().items())
    text = "".join(lines).encode()
    for member in pool.members:
        put(member, "map", text)


@cache
def _built_without(root: Path, release_dir: str, library: str) -> bool:
    """Linked or loaded later, a library is named in libcondor_utils. A static build has none."""
    own = list(_condor_utils(root / release_dir.lstrip("/")))
    return bool(own) and not any(library.encode() in path.read_bytes() for path in own)


def _condor_utils(release: Path) -> Iterable[Path]:
    for pattern in ("lib*/libcondor_utils*.so", "lib*/*/libcondor_utils*.so"):
        # From out here, a root's absolute link leads to this machine's file.
        yield from (path for path in release.glob(pattern) if not path.is_symlink())
