"""The least plans that meet two findings, by the words with which a breach then tells of each."""

import pytest

from ..commands import command

PLANS = {
    "it had lost a match, and started after a submission": """
bound = 70
config = { execute = { NUM_CPUS = 1 } }
jobs = [{ seconds = 1 }, { at = 6, seconds = 1, commands = { requirements = false } }]
faults = [{ kind = "partition", host = "submit", peer = "worker", seconds = 50 }]
""",
    "its startd could not signal the starter": """
config = { execute = { MASTER_BACKOFF_CONSTANT = 9, MASTER_BACKOFF_CEILING = 10 } }
jobs = [{ seconds = 30 }]
faults = [
    { kind = "owner_returns", host = "worker", at = 8, seconds = 6 },
    { kind = "kill", host = "worker", daemon = "shared_port", at = 12 },
]
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("words", PLANS)
def test_breach_tells_of_its_circumstances(tmp_path, words):
    (tmp_path / "p").write_text(f"schema = 1{PLANS[words]}")
    options = ("--build=debian:forky", "--times=1", "--keep-evidence", "--out=out")

    command(tmp_path, "crosswind", "replay", "p", *options)

    (evidence,) = (tmp_path / "out").glob("evidence/*/*")
    assert words in command(tmp_path, "crosswind", "replay", evidence, "--judge").stdout
