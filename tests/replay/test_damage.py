"""Replays that are cut short, damaged, oversized or not replays at all."""

import contextlib
import struct
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from replay.staging import info, raw_frames, record

from tankyard.replay import Replay
from tankyard.replay.recorder import Recorder
from tankyard.replay.reel import MAGIC, Reel, ReplayError

FUZZ = settings(derandomize=True, max_examples=150, deadline=5000)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("damage") / "sound.replay"
    notes = [(0, 0, "colors", {"body": "#112233"}), (1, 1, "debug", {"a": "b"}), (2, 0, "console", "hello")]
    record(Recorder(path), info(rounds=3), [raw_frames(ticks=80, seed=seed) for seed in range(3)], notes)
    return path


def changed(sound, data):
    path = sound.with_name("changed.replay")
    path.write_bytes(data)
    return path


def block(meta, data=b"", inflated_size=0):
    sizes = struct.pack("<4I", len(meta), len(data), inflated_size, zlib.crc32(meta + data))
    return sizes + struct.pack("<I", zlib.crc32(sizes)) + meta + data


def header_of(sound):
    data = sound.read_bytes()
    return data[: 33 + struct.unpack_from("<I", data, 13)[0]]


def read_all(path):
    with Replay(path) as replay:
        return list(replay)


def test_a_cut_anywhere_plays_up_to_the_cut(sound):
    whole, lengths = read_all(sound), set()
    for size in range(0, sound.stat().st_size, 53):
        try:
            with Replay(changed(sound, sound.read_bytes()[:size])) as replay:
                ticks = list(replay)
                assert not replay.complete
        except ReplayError as error:
            assert "before its first tick" in str(error) or "not a tankyard replay" in str(error)
        else:
            assert ticks == whole[: len(ticks)]
            lengths.add(len(ticks))
    assert lengths == {81, 162, 243}


def test_any_changed_byte_is_noticed(sound):
    for at in range(0, sound.stat().st_size, 7):
        data = bytearray(sound.read_bytes())
        data[at] ^= 0x10
        with pytest.raises(ReplayError, match=r"damaged|not a tankyard replay|version"):
            Reel.open(changed(sound, data))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a tankyard replay"),
        (b"class Robot: ...\n", "not a tankyard replay"),
        (MAGIC + b"\x02\x00", "version 2.*Upgrade"),
        (MAGIC + b"\x01\x00" + block(b"[" * 100_000), "damaged"),
        (MAGIC + b"\x01\x00" + block(b'{"type":"header","stage":"../x","ticks_per_second":1}'), "damaged"),
        (MAGIC + b"\x01\x00" + block(b"{}", b"", 1 << 31), "too large"),
    ],
    ids=["empty", "text", "newer", "nested", "stage", "huge"],
)
def test_what_is_no_replay_gets_a_message(sound, data, message):
    with pytest.raises(ReplayError, match=message):
        Replay(changed(sound, data))


def test_a_missing_file_and_a_folder_get_a_message(tmp_path):
    for path in (tmp_path / "missing", tmp_path):
        with pytest.raises(ReplayError, match="Cannot read"):
            Replay(path)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(5 << 30)
    with pytest.raises(ReplayError, match="too large: the limit is 4 GB"):
        Replay(tmp_path / "huge")


@pytest.mark.parametrize(
    ("data", "inflated_size"),
    [(zlib.compress(bytes(50 << 20), 1), 1000), (b"\x06\0\0\0\xff\xff\xff\xff\xff\x7f[]", 0)],
    ids=["zlib", "zeros"],
)
def test_a_chunk_that_swells_is_refused(sound, data, inflated_size):
    chunk = block(b'{"type":"chunk","round":1,"start":0,"count":1}', data, inflated_size)
    with pytest.raises(ReplayError, match="damaged"):
        read_all(changed(sound, header_of(sound) + chunk))


@FUZZ
@given(st.lists(st.tuples(st.floats(0, 0.999), st.binary(max_size=3)), min_size=1, max_size=3), st.booleans())
def test_damage_under_a_good_checksum_gives_ticks_or_a_message(sound, edits, in_header):
    with Reel.open(sound) as reel:
        header, data = bytearray(header_of(sound)[33:]), bytearray(reel.read(reel.entries[0]))
    target = header if in_header else data
    for place, replacement in edits:
        at = int(place * len(target))
        target[at : at + max(1, len(replacement))] = replacement
    chunk = block(b'{"type":"chunk","round":1,"start":0,"count":81}', bytes(data))
    with contextlib.suppress(ReplayError):
        assert len(read_all(changed(sound, MAGIC + b"\x01\x00" + block(bytes(header)) + chunk))) == 81
