"""The parser that tells which command a connection carries."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from crosswind.fabric.agent.wire import LIMIT, Opening, OpeningReader

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
cuts = st.lists(st.integers(0, 400), max_size=12)


def split(data, points):
    edges = [0, *sorted(min(point, len(data)) for point in points), len(data)]
    return [data[start:end] for start, end in itertools.pairwise(edges)]


def message(number, content, frames=()):
    pieces = split(number.to_bytes(8, "big") + content, frames)
    flags = [0] * (len(pieces) - 1) + [1]
    return b"".join(
        bytes([flag]) + len(piece).to_bytes(4, "big") + piece
        for flag, piece in zip(flags, pieces, strict=True)
    )


def read(pieces):
    reader = OpeningReader()
    for piece in pieces:
        reader.feed(piece)
    return reader.opening


@seeded
@given(st.integers(0, 61001), st.booleans(), st.booleans(), cuts, cuts, st.binary(max_size=40))
def test_command_is_read_under_any_framing_and_split(command, shared, resumed, frames, tcp, rest):
    session = b'UseSession = "YES"\0' if resumed else b""
    ad = (3).to_bytes(8, "big") + b"AuthCommand = 7\0Command = %d\0" % command + session
    preamble = message(75, b"startd_1_ab\0caller\0") if shared else b""

    opening = read(split(preamble + message(60010, ad, frames) + rest, tcp))

    assert opening == Opening(command, "startd_1_ab" if shared else "", resumed)


@seeded
@given(st.binary(max_size=400), cuts)
def test_garbage_reads_the_same_under_any_split(data, points):
    assert read(split(data, points)) == read([data])


@seeded
@given(st.integers(LIMIT, 2**32 - 1), st.integers(0, 1))
def test_oversize_frame_is_given_up_at_its_header(length, flag):
    assert read([bytes([flag]) + length.to_bytes(4, "big")]) == Opening(None)


def test_endless_empty_frames_are_given_up():
    assert read([b"\0" * 1000] * (LIMIT // 1000 + 1)) == Opening(None)


def test_bare_command_is_read_and_another_protocol_is_not():
    assert read([message(442, b"")]) == Opening(442)
    assert read([message(442, b"")[:-1]]) is None
    assert read([b"GET / HTTP/1.1\r\n"]) == Opening(None)
