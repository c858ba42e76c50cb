"""The keys of an SSH login. No message here quotes a private one."""

import base64
from pathlib import Path

import paramiko
from paramiko.hostkeys import HostKeyEntry, InvalidHostKey

from crosswind.model.errors import HarnessError
from crosswind.model.site import Account


def host_label(address: str, port: int) -> str:
    """The name under which known_hosts files list a server."""
    return address if port == 22 else f"[{address}]:{port}"


def trusted_keys(name: str, account: Account, address: str) -> list[paramiko.PKey]:
    """Never empty: a machine that is not known is not contacted."""
    if account.host_key:
        kind, blob = account.host_key.split()
        try:
            return [paramiko.PKey.from_type_string(kind, base64.b64decode(blob))]
        except (paramiko.SSHException, paramiko.UnknownKeyType, ValueError):
            raise HarnessError(f"{name}: `host_key` is not a usable {kind} key") from None
    path = account.known_hosts or Path.home() / ".ssh/known_hosts"
    label = host_label(address, account.port)
    if keys := _look_up(path, label):
        return keys
    raise HarnessError(
        f"{name}: no host key for {label} in {path}; set `host_key` in the site file "
        "to the line in the machine's ssh_host_ed25519_key.pub"
    )


def _look_up(path: Path, label: str) -> list[paramiko.PKey]:
    # paramiko's own reader gives up on a whole file at the first marker or damaged line.
    try:
        lines = [line.split() for line in path.read_text(errors="replace").splitlines()]
    except OSError:
        return []
    revoked = {word for words in lines if words[:1] == ["@revoked"] for word in words}
    keys = []
    for words in lines:
        if len(words) < 3 or words[0][0] in "#@" or words[2] in revoked:
            continue
        try:
            if any(_names(pattern, label) for pattern in words[0].split(",")):
                entry = HostKeyEntry.from_line(" ".join(words))
                keys += [entry.key] if entry else []
        except (InvalidHostKey, paramiko.SSHException, ValueError, AssertionError):
            continue
    return keys


def _names(pattern: str, label: str) -> bool:
    hashed = pattern.startswith("|1|")
    return pattern == (paramiko.HostKeys.hash_host(label, pattern) if hashed else label)


def private_key(name: str, path: Path) -> paramiko.PKey:
    try:
        return paramiko.PKey.from_path(path)
    except OSError as error:
        raise HarnessError(f"{name}: cannot read the key {path}: {error.strerror}") from None
    except (paramiko.SSHException, paramiko.UnknownKeyType, TypeError, ValueError):
        raise HarnessError(
            f"{name}: {path} is not a private key, or has a passphrase; "
            "for one that has, load it with ssh-add and leave `key` out"
        ) from None
