"""Suites whose tests have the smallest lab there is: one host, with no daemon started."""

import textwrap

TOPOLOGY = 'schema = 1\n[pools.p]\n[hosts]\ncm = { pool = "p", roles = ["manager"] }\n'
HEADER = """\
import pytest
from crosswind.testing import *

pytestmark = [
    pytest.mark.topology("one.toml"),
    pytest.mark.unstarted,
    pytest.mark.applies(platforms=["linux-x86_64"]),
]
"""


def write_files(folder, **bodies):
    (folder / "one.toml").write_text(TOPOLOGY)
    for name, body in bodies.items():
        (folder / f"{name}.py").write_text(HEADER + textwrap.dedent(body))
