"""Each frame's time and SEI messages."""

import io
import struct
from fractions import Fraction

import av
import numpy as np
import pytest

import warpenc
from decoded import decode, numbered, numbers

TIMES = [0, 30, 45, 200, 201, 500]
UUID = bytes(range(16))


@pytest.mark.parametrize("container", ["mp4", "mkv"])
def test_each_frame_is_shown_at_its_time(place, container):
    options = {"timebase": "1/1000", "container": container, "qp": 5}
    data = warpenc.encode(place(numbered(6)), pts=place(np.array(TIMES)), **options)
    assert [round(1000 * frame.time) for frame in decode(data)] == TIMES and numbers(data) == list(range(6))
    if container == "mp4":
        assert Fraction(*struct.unpack_from(">II", data, data.index(b"mvhd") + 16)[::-1]) == Fraction(540, 1000)
    else:
        assert av.open(io.BytesIO(data)).duration == 540_000
    assert warpenc.encode(iter([numbered(6)[:2], numbered(6)[2:]]), pts=TIMES, layout="THWC", **options) == data


def test_a_frame_lasts_until_the_next():
    with warpenc.Encoder(timebase="1/1000", tune="zerolatency") as encoder:
        packets = encoder.encode(numbered(6), pts=TIMES) + encoder.encode(numbered(2), pts=np.int64(900), duration=5)
    assert [packet.duration for packet in packets] == [30, 15, 155, 1, 299, 40, 5, 5]


@pytest.mark.parametrize("options", [{}, {"container": "ts", "aud": True}, {"tune": "zerolatency", "slices": 2}])
def test_sei_comes_out_with_its_frame(place, options):
    payloads = [UUID + bytes(index * 100) + bytes([0, 0, 1, index]) for index in range(9)]
    sei = [warpenc.Sei(5, payload) for payload in payloads]
    sei[3:5] = [None, [sei[3], sei[4]]]
    data = warpenc.encode(place(numbered(9)), sei=sei, qp=5, **options)
    kind = av.sidedata.sidedata.Type.SEI_UNREGISTERED
    found = [[bytes(each) for each in frame.side_data[:] if each.type == kind] for frame in decode(data)]
    assert found == [*([each] for each in payloads[:3]), [], payloads[3:5], *([each] for each in payloads[5:])]
    assert numbers(data) == list(range(9))


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"pts": TIMES[:4]}, ValueError, "pts has 4 items, for 5 frames"),
        ({"pts": TIMES}, ValueError, "pts has 6 items, for 5 frames"),
        ({"pts": [0, 1, 2, 2, 3]}, ValueError, "2 follows 2"),
        ({"pts": np.arange(5) / 25}, TypeError, "timebase"),
        ({"sei": [None]}, ValueError, "sei has 1 items"),
        ({"sei": warpenc.Sei(5, b"short")}, ValueError, "UUID"),
        ({"sei": warpenc.Sei(1, b"")}, ValueError, "type is 1"),
        ({"sei": [b"text"] * 5}, TypeError, "warpenc.Sei"),
    ],
)
def test_marks_that_are_refused_let_no_frame_in(keywords, error, message):
    memory = io.BytesIO()
    with warpenc.Writer(memory) as writer:
        with pytest.raises(error, match=message):
            writer.write(numbered(5), **keywords)
        writer.write(numbered(2))
    assert len(decode(memory.getvalue())) == 2


def test_mpeg4_has_no_sei():
    with pytest.raises(ValueError, match="mpeg4 has no SEI"):
        warpenc.encode(numbered(5), codec="mpeg4", sei=warpenc.Sei(5, UUID))
