"""IDTOKENS: a signing key for each pool, made for the lab and gone with it."""

import secrets
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from crosswind.builds.build import Build
from crosswind.condor.config import Knobs, trust_domain
from crosswind.condor.instance import Instance
from crosswind.condor.security.method import Method, Pool
from crosswind.model.errors import ToolFailed
from crosswind.waiting.waits import PATIENCE, stretched


class IdTokens(Method):
    spelled = "IDTOKENS"

    @classmethod
    def lacks(cls, build: Build) -> str | None:
        return None

    def give_credentials(self) -> None:
        with ThreadPoolExecutor(max_workers=8) as threads:
            list(threads.map(_secure, self.pools))

    def member_knobs(self, pool: Pool) -> Knobs:
        """HTCondor's recommended configuration, which every lab starts from, is enough."""
        return {}

    def new_key(self, *nodes: Instance, name: str = "POOL") -> None:
        """Gives these hosts one new signing key, in place of any of that name."""
        share_key(nodes, name)

    def issue(self, issuer: Instance, holder: Instance, *options: object, user: str) -> None:
        """Replaces the holder's token for the issuer's pool. `options` are the tool's."""
        give_tokens(issuer, [holder], user, *options)

    def approve(self, manager: Instance, request: str) -> None:
        """Runs condor_token_request_approve on a Linux host, and answers its question."""
        name = "condor_token_request_approve"
        argv = ["sh", "-c", 'echo yes | "$@"', "sh", manager.dialect.tool(name), "-reqid", request]
        done = manager.host.run(argv, deadline=stretched(PATIENCE), env=manager.dialect.environment)
        if done.status != 0:
            raise ToolFailed(
                f"on {manager}, {done}", host=manager.name, what=name, seen=done.stderr
            )

    def strip(self, node: Instance) -> None:
        """Takes away the host's tokens, and the signing keys with which it could make its own."""
        for folder in (f"{node.host.home}/{name}" for name in ("tokens.d", "passwords.d")):
            for name in node.host.list_folder(folder):
                node.host.remove(f"{folder}/{name}")


def share_key(nodes: Iterable[Instance], name: str = "POOL") -> None:
    # HTCondor unscrambles a key file and stops at the first zero. None of these bytes becomes one.
    key = secrets.token_hex(32)
    for node in nodes:
        node.host.write(f"{node.host.home}/passwords.d/{name}", key.encode(), 0o600)


def give_tokens(issuer: Instance, holders: Iterable[Instance], user: str, *options: object) -> None:
    pool = issuer.placement.pool
    identity = f"{user}@{trust_domain(pool)}"
    token = issuer.tool("condor_token_create", "-identity", identity, *options).encode()
    for holder in holders:
        holder.host.write(f"{holder.host.home}/tokens.d/{pool}", token, 0o600)


def _secure(pool: Pool) -> None:
    share_key(pool.members)
    for user, holders in (("condor", pool.members), ("flock", pool.visitors)):
        if holders:
            give_tokens(pool.members[0], holders, user)
