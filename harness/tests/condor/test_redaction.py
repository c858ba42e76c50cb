"""The values of knobs that look like secrets."""

import json

import pytest

from crosswind.condor import redaction
from crosswind.condor.redaction import note_secrets, redact


@pytest.fixture(autouse=True)
def nothing_noted(monkeypatch):
    monkeypatch.setattr(redaction, "_given", set())


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD = two X words",
        "SCHEDD.db_passwd_2=X\r",
        "--set=submit:GITHUB_TOKEN=a X",
        "VAULT_SECRET @=end\n  one\n  X\n@end",
        'USER_JOB_ENVIRONMENT = "A=1 AWS_ACCESS_KEY_ID=X"',
        "config(ApiKey='a X')",
        '{"ClientSecret": "a \\" X"}',
        '{"Env": "PGPASSWORD=\\"a X\\""}',
        "DB_URL = postgres://condor:X@db.site.test/jobs",
    ],
)
def test_value_beside_a_secret_name_is_taken_out(text):
    cleaned = redact(text.replace("X", "zq9"))
    assert "zq9" not in cleaned
    assert "[redacted]" in cleaned
    if text.startswith("{"):
        json.loads(cleaned)


@pytest.mark.parametrize(
    "text",
    [
        "SEC_PASSWORD_FILE = /etc/condor/pool",
        "SEC_TOKEN_ISSUER_KEY = POOL",
        "SEC_DEFAULT_AUTHENTICATION_METHODS = PASSWORD, IDTOKENS",
        "USE_TOKEN = True",
        "KeyboardIdle = 15",
        "TOKEN: No token found.",
    ],
)
def test_what_is_only_about_secrets_stays(text):
    assert redact(text) == text


def test_value_that_a_lab_was_given_is_taken_out_wherever_it_is():
    note_secrets({"DB_PASS": '"s3/cr\\et!"', "ENV": "A=1 MY_TOKEN=t0k3n-x", "RACK": "rack-17"})
    said = json.dumps("ran db -ps3/cr\\et! with t0k3n-x in rack-17")
    assert json.loads(redact(said)) == "ran db -p[redacted] with [redacted] in rack-17"
