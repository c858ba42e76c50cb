"""Input that is absurd in its depth, size or numbers gets exit 2 at once, with the cause."""

import pytest

from .test_bad_input import complaint

HOST = 'schema = 1\n[pools.p]\n[hosts]\ncm = { pool = "p", roles = ["manager"], count = %s }\n'
ISSUE = 'schema = 1\n[[issues]]\nrequirement = "ADS-03"\nversions = ""\nreference = "x"\n'
RECORD = '{"schema": 1, "verdict": "pass", "seconds": %s, "builds": [], "results": []}'

TOML_READERS = [
    "up {} --check",
    "up single --check --site {}",
    "run --co --known-issues {}",
    "run --co --requirements {}",
    "replay {}",
]
RECORD_READERS = ["report {}", "compare {0} {0}", "merge {0} --out {0}/merged"]


@pytest.mark.parametrize("reader", TOML_READERS)
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param(f"schema = 1\nx = {'[' * 2000}{']' * 2000}", "nested", id="deep"),
        pytest.param(HOST % ("9" * 5000), "number", id="huge"),
        pytest.param(None, "past the limit", id="endless"),
    ],
)
def test_absurd_file_is_refused(tmp_path, capsys, reader, text, cause):
    path = tmp_path / "given.toml"
    if text is None:
        path.symlink_to("/dev/zero")
    else:
        path.write_text(text)

    assert cause in complaint(capsys, *reader.format(path).split()).partition("given.toml")[2]


@pytest.mark.parametrize("reader", RECORD_READERS)
@pytest.mark.parametrize("text", ["[" * 100_000, RECORD % "NaN", RECORD % "1e300"], ids=len)
def test_absurd_record_is_refused(tmp_path, capsys, reader, text):
    (tmp_path / "results.json").write_text(text)

    assert "results.json: " in complaint(capsys, *reader.format(tmp_path).split())


@pytest.mark.parametrize(
    ("signature", "cause"),
    [
        *((each, "matches every failure") for each in (".", "", ".*", "^", r"\\w+", "e|a", " ")),
        ("a{99999999999}", "not a regular expression"),
    ],
)
def test_signature_that_names_no_failure_is_refused(tmp_path, capsys, signature, cause):
    path = tmp_path / "known.toml"
    path.write_text(f'{ISSUE}signature = "{signature}"')

    assert cause in complaint(capsys, "run", "--co", f"--known-issues={path}")
