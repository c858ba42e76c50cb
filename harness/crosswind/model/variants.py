"""The ways in which a lab can differ from the default one, whatever its topology."""

from typing import Literal

from crosswind.model.files import Table

Network = Literal["ipv4", "ipv6", "dual"]
Security = Literal["idtokens", "ssl", "password", "kerberos", "host"]


class Variant(Table):
    network: Network = "ipv4"
    security: Security = "idtokens"
