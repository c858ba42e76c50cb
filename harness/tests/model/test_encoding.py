import pytest

from crosswind.model.encoding import decode, encoding_of

TEXT = "03/14/26 09:00:05 Could not open /home/renée/job.sub for reading\n"


@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_text_is_read_however_it_was_saved(codec):
    assert decode(TEXT.encode(codec)) == TEXT


def test_a_program_is_not_text():
    assert encoding_of(b"\x7fELF\x02\x01\x01" + bytes(range(256)) * 8) is None
