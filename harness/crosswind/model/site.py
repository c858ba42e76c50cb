"""The private file that `--site` names: a site's own machines and disk images."""

import base64
import binascii
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from crosswind.model import files
from crosswind.model.errors import UsageError
from crosswind.model.files import BadKey, Document, Table
from crosswind.model.platforms import PLATFORMS, Platform, PlatformName
from crosswind.model.topology import Name

_PATH_KEYS = ("key", "known_hosts", "disk", "firmware")
_SECRET = "PRIVATE KEY"


def _existing_file(path: Any) -> Path:
    if not isinstance(path, Path):
        raise ValueError("give a file's path, in quotes")
    try:
        if path.is_file():
            return path
    except OSError as error:
        raise ValueError(f"{error.strerror}; check the path") from None
    raise ValueError(f"no file {str(path)!r}; a relative path starts at the site file's folder")


def _public_key(line: str) -> str:
    """Takes a line of a `.pub` file, or one that ssh-keyscan printed."""
    if found := re.search(r"(?:^|\s)((?:ssh|ecdsa)-[\w-]+)\s+(AAAA[\w+/=]+)", line):
        try:
            if base64.b64decode(found[2], validate=True)[4:].startswith(found[1].encode()):
                return f"{found[1]} {found[2]}"
        except binascii.Error:
            pass
    raise ValueError("not a public key; paste the line in the machine's ssh_host_ed25519_key.pub")


def _network_name(address: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*|[0-9a-fA-F]*:[0-9a-fA-F]*:[\w:.%]*", address, re.ASCII):
        raise ValueError("give a bare name or IP address; `user` and `port` are keys of their own")
    return address


File = Annotated[Path, BeforeValidator(_existing_file)]
Port = Annotated[int, Field(ge=1, le=65535)]


class Account(Table):
    """How to log in over SSH, and how to know that the right machine answered."""

    user: str = Field(min_length=1)
    #: A private key without a passphrase. Unset, the keys of the running ssh-agent.
    key: File | None = None
    #: The machine's public key. Unset, it is looked up in `known_hosts`.
    host_key: Annotated[str, AfterValidator(_public_key)] | None = None
    #: Unset, ~/.ssh/known_hosts.
    known_hosts: File | None = None
    port: Port = 22


class Guest(Account):
    """What attached machines and disk images have in common."""

    platform: PlatformName
    #: Crosswind's own folder there. Read it through `home`.
    folder: str | None = None
    #: Windows: where Crosswind's HTCondor listens if an installed one has 9618.
    condor_port: Port = 19618

    @property
    def is_windows(self) -> bool:
        return PLATFORMS[self.platform].family == "windows"

    @property
    def home(self) -> str:
        """With forward slashes, and none at the end."""
        usual = "C:/crosswind" if self.is_windows else "/var/tmp/crosswind"
        return (usual if self.folder is None else self.folder).replace("\\", "/").rstrip("/")

    @model_validator(mode="after")
    def _check_folder(self) -> Self:
        drive, example = (
            ("[A-Za-z]:", "C:/crosswind") if self.is_windows else ("", "/srv/crosswind")
        )
        if not re.fullmatch(rf"{drive}(/[^/\0\n]+)+", self.home) or "/../" in f"{self.home}/":
            raise BadKey("folder", f"give the full path of a folder for Crosswind, as in {example}")
        return self


class Link(Table):
    """A spare Ethernet segment between this machine and an attached one: a cable, VLAN or VXLAN."""

    #: Its end on this machine.
    interface: str = Field(pattern=r"^[^\s/:]{1,15}$")
    #: Its end on the attached machine.
    machine_interface: str = Field(min_length=1)


class Machine(Guest):
    """An existing machine, reached over SSH."""

    address: Annotated[str, AfterValidator(_network_name)]
    #: How the lab's packets reach it: "ssh" carries them inside an SSH connection.
    tunnel: Literal["ssh"] | None = None
    link: Link | None = None
    #: Allows steps that could harm other users of the machine.
    disposable: bool = False
    #: Leave the unpacked build in `folder`, so that the next lab need not send it.
    keep_build: bool = False
    #: How long a lab waits while another has the machine's lease.
    wait_seconds: int = Field(default=600, ge=0)

    @model_validator(mode="after")
    def _check_way_in(self) -> Self:
        link = 'link = { interface = "eth1", machine_interface = "eth1" }'
        if self.tunnel and self.link:
            raise BadKey("tunnel", "`link` is set too; keep one of them")
        if self.is_windows and not self.link:
            raise BadKey("link", f"Windows joins a lab through a spare interface; add {link}")
        if not self.tunnel and not self.link:
            raise BadKey("tunnel", f'missing; add tunnel = "ssh", or {link}')
        return self


class Image(Guest):
    """A disk that boots to an SSH server. It is never written to."""

    disk: File
    #: A UEFI image such as OVMF.fd. Unset, the machine has a BIOS.
    firmware: File | None = None
    #: "emulated" is SATA and e1000, for a guest without virtio drivers. Unset, Windows gets those.
    devices: Literal["virtio", "emulated"] | None = None
    memory_mb: int = Field(default=2048, ge=128)
    cpus: int = Field(default=1, ge=1, le=64)
    boot_seconds: int = Field(default=300, ge=1)

    @model_validator(mode="after")
    def _check_host_key(self) -> Self:
        if not self.host_key:
            raise BadKey("host_key", "missing; paste the image's ssh_host_ed25519_key.pub")
        return self


class Site(Document):
    machines: dict[Name, Machine] = {}
    images: dict[Name, Image] = {}

    def machines_for(self, platform: Platform) -> dict[str, Machine]:
        return {name: m for name, m in self.machines.items() if m.platform == platform.name}

    def image_for(self, platform: Platform) -> Image | None:
        return next((each for each in self.images.values() if each.platform == platform.name), None)

    @model_validator(mode="after")
    def _check_repeats(self) -> Self:
        platforms: dict[str, str] = {}
        for name, image in self.images.items():
            if (first := platforms.setdefault(image.platform, name)) != name:
                raise BadKey(f"images.{name}", f"{first} is the {image.platform} image; drop one")
        places: dict[tuple[str, int], str] = {}
        for name, machine in self.machines.items():
            if (first := places.setdefault((machine.address, machine.port), name)) != name:
                raise BadKey(f"machines.{name}", f"the same machine as {first}; drop one")
        # Every lab's router has the same address, so two cannot share a wire.
        wires: dict[str, str] = {}
        for name, link in ((name, m.link) for name, m in self.machines.items() if m.link):
            if (first := wires.setdefault(link.interface, name)) != name:
                problem = f"{first} is on {link.interface} too; give each a VLAN of its own"
                raise BadKey(f"machines.{name}.link.interface", problem)
        return self


NO_SITE = Site(schema=1)


def load_site(path: Path) -> Site:
    # Checked first, since the errors below quote the value that they refuse.
    if _SECRET in files.read_text(path):
        raise UsageError(f"{path}: holds a private key; keep it in a file, and name that as `key`")
    data = files.read_toml(path)
    for section in ("machines", "images"):
        entries = data.get(section)
        for entry in entries.values() if isinstance(entries, dict) else ():
            if isinstance(entry, dict):
                _anchor_paths(entry, path.absolute().parent)
    return files.validate(data, Site, origin=str(path))


def _anchor_paths(entry: dict[str, Any], folder: Path) -> None:
    for key in _PATH_KEYS:
        if isinstance(text := entry.get(key), str):
            entry[key] = Path.home() / text[2:] if text.startswith("~/") else folder / text
