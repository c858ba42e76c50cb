"""IDTOKENS for a lab: a signing key for each pool, made for the lab and gone with it."""

import secrets
from collections.abc import Sequence

from crosswind.condor.config import trust_domain
from crosswind.condor.instance import Instance


def issue_token(issuer: Instance, identity: str) -> bytes:
    return issuer.tool("condor_token_create", "-identity", identity).encode()


def give_token(holder: Instance, name: str, token: bytes) -> None:
    holder.host.write(f"{holder.host.home}/tokens.d/{name}", token, 0o600)


def secure_pool(pool: str, members: Sequence[Instance], visitors: Sequence[Instance]) -> None:
    """`members` begins with a manager. `visitors` are the submit hosts that flock here."""
    # HTCondor unscrambles a key file and stops at the first zero. None of these bytes becomes one.
    key = secrets.token_hex(32).encode()
    for member in members:
        member.host.write(f"{member.host.home}/passwords.d/POOL", key, 0o600)
    for user, holders in (("condor", members), ("flock", visitors)):
        if holders:
            token = issue_token(members[0], f"{user}@{trust_domain(pool)}")
            for holder in holders:
                give_token(holder, pool, token)
