from contextlib import closing

import pytest

from .wine import WineMachine


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    with closing(WineMachine(tmp_path_factory.mktemp("wine"))) as machine:
        yield machine
