"""What pytest loads in every project: it brings in the plugin only where the tests use it.

So an unrelated project gets no option, marker, fixture or slow import from Crosswind.
"""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest

PLUGIN = "crosswind.plugin.hooks"

_USE = re.compile(
    rb"^\s*(?:from|import) crosswind\b|^def test\w*\((?:\w+, )*lab, (?:\w+, )*(?:faults|execute)\b",
    re.MULTILINE,
)
_MAX_FILES = 500
_NOT_TESTS = {"node_modules", "site-packages", "__pycache__", "venv"}


def _test_files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield from (each for each in (path, path.with_name("conftest.py")) if each.is_file())
    for folder, folders, names in itertools.islice(os.walk(path), _MAX_FILES):
        folders[:] = sorted(n for n in folders if n not in _NOT_TESTS and not n.startswith("."))
        for name in names:
            if re.fullmatch(r"test_.*\.py|.*_test\.py|conftest\.py", name):
                yield Path(folder, name)


def _uses_crosswind(paths: Sequence[Path]) -> bool:
    for path in paths:
        for file in itertools.islice(_test_files(path), _MAX_FILES):
            try:
                if file.suffix == ".py" and _USE.search(file.read_bytes()):
                    return True
            except OSError:
                continue
    return False


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    here = early_config.invocation_params.dir
    named = [
        here / each.partition("::")[0] for each in early_config.known_args_namespace.file_or_dir
    ]
    paths = [path for path in named if os.path.exists(path)]  # noqa: PTH110 - never raises
    # Until the plugin has added its options, the value of one looks like a path to test.
    if not paths or any(
        re.fullmatch(
            r"--(out|build|baseline|shard-durations|requirements|site|config|known-issues)", a
        )
        for a in args
    ):
        listed = [early_config.rootpath / each for each in early_config.getini("testpaths")]
        paths += listed or [here]
    if _uses_crosswind(paths):
        from crosswind.run.bytecode import keep_bytecode  # noqa: PLC0415

        keep_bytecode()
        early_config.pluginmanager.import_plugin(PLUGIN)
