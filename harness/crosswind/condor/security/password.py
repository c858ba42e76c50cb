"""PASSWORD: one secret that all the hosts of a pool share.

A host can hold only one such password, so a schedd that flocks here comes with a token.
"""

from crosswind.condor.config import Knobs
from crosswind.condor.instance import Instance
from crosswind.condor.security.idtokens import IdTokens, give_tokens, share_key
from crosswind.condor.security.method import Method, Pool


class Password(Method):
    spelled = "PASSWORD"

    def give_credentials(self) -> None:
        for pool in self.pools:
            self.change(*pool.members)
            if pool.visitors:
                give_tokens(pool.members[0], pool.visitors, "flock")

    def member_knobs(self, pool: Pool) -> Knobs:
        methods = ["FS", self.spelled, *[IdTokens.spelled] * bool(pool.visitors)]
        return {"SEC_DEFAULT_AUTHENTICATION_METHODS": ", ".join(methods)}

    def visitors_offer(self) -> str:
        return IdTokens.spelled

    def change(self, *nodes: Instance) -> None:
        """Gives these hosts one new password. By default its file is that of the signing key."""
        share_key(nodes)
