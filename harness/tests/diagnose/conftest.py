import json

import pytest

from crosswind.cli.main import main


@pytest.fixture
def written(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path

    return write


@pytest.fixture
def diagnosed(written, capsys):
    def diagnose(files, *options):
        assert main(["diagnose", str(written(files)), "--json", *map(str, options)]) == 0
        return json.loads(capsys.readouterr().out)

    return diagnose
