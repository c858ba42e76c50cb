"""The ways in which a pool's daemons know each other. A method is one file, named here."""

from crosswind.builds.build import Build
from crosswind.condor.security import host, idtokens, kerberos, password, ssl
from crosswind.condor.security.method import Method
from crosswind.model.variants import Security

METHODS: dict[Security, type[Method]] = {
    "idtokens": idtokens.IdTokens,
    "ssl": ssl.Ssl,
    "password": password.Password,
    "kerberos": kerberos.Kerberos,
    "host": host.HostBased,
}


def lacks(build: Build, method: Security) -> str | None:
    """Why a host of this build cannot take part in a pool of this method."""
    return METHODS[method].lacks(build)
