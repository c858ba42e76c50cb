"""The ways in which a lab can differ from the default one, whatever its topology."""

import typing
from typing import Literal

from crosswind.model.files import Table

Network = Literal["ipv4", "ipv6", "dual"]
Security = Literal["idtokens", "ssl", "password", "kerberos", "host"]


class Variant(Table):
    network: Network = "ipv4"
    security: Security = "idtokens"


#: The values of each field of a variant, the default first.
DIMENSIONS: dict[str, tuple[str, ...]] = {
    name: typing.get_args(field.annotation) for name, field in Variant.model_fields.items()
}
#: The key that lists some of a field's values, in `applies` and in a known issue.
PLURALS = {"network": "networks", "security": "securities"}
