"""Colours, values, layouts and types."""

import ctypes

import numpy as np
import pytest
from PIL import Image

import warpenc
from decoded import centre, decode, noise, numbered, numbers, yuv


def flat(colour, dtype=np.uint8):
    return np.broadcast_to(np.array(colour, dtype), (2, 32, 48, len(colour)))


def first_frame(video, **options):
    return decode(warpenc.encode(video, qp=10, **options))[0]


@pytest.mark.parametrize(
    ("colour", "options", "expected", "tags"),
    [
        ((255, 0, 0), {}, (63, 102, 240), (1, 1)),
        ((0, 255, 0), {}, (173, 42, 26), (1, 1)),
        ((0, 0, 255), {}, (32, 240, 118), (1, 1)),
        ((255, 0, 0), {"colormatrix": "smpte170m"}, (81, 90, 240), (6, 1)),
        ((0, 0, 0), {}, (16, 128, 128), (1, 1)),
        ((255,), {}, (235, 128, 128), (1, 1)),
        ((0,), {"range": "full"}, (0, 128, 128), (1, 2)),
        ((255, 255, 255), {"range": "full"}, (255, 128, 128), (1, 2)),
        ((255, 0, 0, 7), {"channels": "rgba"}, (63, 102, 240), (1, 1)),
        ((255, 0, 0, 7), {"channels": "bgra"}, (32, 240, 118), (1, 1)),
        ((1, 1, 1), {}, (17, 128, 128), (1, 1)),
    ],
)
def test_colours_and_their_tags(place, colour, options, expected, tags):
    frame = first_frame(place(flat(colour)), **options)
    assert centre(frame) == pytest.approx(expected, abs=1)
    assert (frame.colorspace, frame.color_range) == tags


class Bfloat16:
    """NumPy lacks the type, so this relabels the capsule of the upper halves of float32."""

    def __init__(self, array):
        self.halves = ((array.astype(np.float32).view(np.uint32) + 0x8000) >> 16).astype(np.uint16)

    def __dlpack_device__(self):
        return 1, 0

    def __dlpack__(self, **_):
        capsule = self.halves.__dlpack__()
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        ctypes.c_uint8.from_address(pointer(capsule, b"dltensor") + 20).value = 4
        return capsule


def test_a_ramp_is_the_same_in_every_type(place):
    ramp = np.broadcast_to(np.arange(256)[:, None], (2, 16, 256, 3))
    expected = yuv(first_frame(place(ramp.astype(np.uint8))))[0]
    assert np.abs(expected - (16 + ramp[0, :, :, 0] * 219 / 255)).max() < 2
    videos = [(place((ramp / 255).astype(dtype)), None) for dtype in (np.float16, np.float32, np.float64)]
    for video, value_range in [*videos, (Bfloat16(ramp / 127.5 - 1), (-1, 1))]:
        assert np.abs(yuv(first_frame(video, value_range=value_range))[0] - expected).max() <= 2


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_overshoot_clamps_and_nan_is_black(place, dtype):
    for value, luma in ((1.02, 235), (-1.02, 16), (np.nan, 16), (np.inf, 235), (-np.inf, 16), (1e-6, 126)):
        assert centre(first_frame(place(flat([value] * 3, dtype)), value_range=(-1, 1))) == pytest.approx(
            (luma, 128, 128), abs=1
        )


def ramp(low, high):
    return np.broadcast_to(np.linspace(low, high, 100)[:, None], (2, 32, 100, 3))


@pytest.mark.parametrize("span", [(-1, 1), (-1, 0), (-0.3, 0.3), (-2.1, 2.6), (0, 12), (0, 255), (0, 60000)])
def test_floats_of_another_range_need_value_range(place, span):
    videos = [place(ramp(*span).astype(dtype)) for dtype in (np.float16, np.float32, np.float64)]
    for video in [*videos, Bfloat16(ramp(*span)), place(ramp(*span).transpose(3, 0, 1, 2)[None])]:
        with pytest.raises(ValueError, match=r"values from .* value_range"):
            warpenc.encode(video)
    with pytest.raises(warpenc.BatchError, match=r"clip 0 and 2 more.*value_range"):
        warpenc.encode_many(videos)
    assert warpenc.encode(videos[0], value_range=(0, 1))


def test_a_batch_that_leaves_the_range_late_is_refused_whole(place):
    fade_in = np.concatenate([np.zeros((7, 32, 100, 3)), ramp(0, 255)])
    with warpenc.Encoder() as encoder:
        with pytest.raises(ValueError, match="value_range"):
            encoder.encode(place(fade_in))
        assert len(encoder.encode(place(fade_in / 255)) + encoder.flush()) == 9


def test_overshoot_and_wild_pixels_need_no_value_range(place):
    video = np.concatenate([ramp(-0.1, 1.1), np.full((2, 32, 100, 1), 255)], -1)
    video[0, 0, 0], video[1, :8], video[1, 8:16] = 1e6, np.nan, np.inf
    assert warpenc.encode(place(video)) == warpenc.encode(place(video), value_range=(0, 1))


def test_every_form_of_a_clip_gives_the_same_file(place):
    video = noise()
    expected = warpenc.encode(video, device="cpu")
    forms = [
        place(video),
        place(video.transpose(0, 3, 1, 2)),
        place(video.transpose(3, 0, 1, 2)[None]),
        [place(frame) for frame in video],
        (place(frame.transpose(2, 0, 1)) for frame in video),
        [place(video[:2]), place(video[2:])],
        [Image.fromarray(frame) for frame in video],
        video[::-1, ::-1].copy()[::-1, ::-1],
    ]
    for form in forms:
        assert warpenc.encode(form) == expected
    assert warpenc.encode(place(video.transpose(2, 3, 1, 0)), layout="WCHT") == expected
    assert warpenc.encode(place(video[..., ::-1]), channels="bgr") == expected
    assert warpenc.encode(place(video[..., 0])) == warpenc.encode(video[..., [0, 0, 0]])


@pytest.mark.parametrize("size", [(853, 480), (65, 49)])
def test_an_odd_size_repeats_the_edge_and_warns_once(place, size):
    video = noise(2, size[1], size[0])
    with pytest.warns(warpenc.WarpencWarning) as caught:
        data = warpenc.encode(place(video), preset="ultrafast")
    assert [warning.filename for warning in caught if f"{size[0]}x{size[1]}" in str(warning.message)] == [__file__]
    even = np.pad(video, ((0, 0), (0, size[1] % 2), (0, 1), (0, 0)), "edge")
    assert data == warpenc.encode(even, preset="ultrafast")


def test_frames_may_be_overwritten_at_once(place):
    frame = place(numbered(1)[0])
    with warpenc.Encoder(qp=10) as encoder:
        packets = []
        for index in range(60):
            frame[:] = 4 * index
            packets += encoder.encode(frame)
        packets += encoder.flush()
    assert numbers(b"".join(packet.data for packet in packets)) == list(range(60))


@pytest.mark.parametrize(
    ("video", "options", "error", "message"),
    [
        (np.zeros((3, 3, 32, 32)), {}, ValueError, "TCHW or CTHW: give layout"),
        (np.zeros((5, 32, 32, 2)), {}, ValueError, "C must be 1, 3 or 4"),
        (np.zeros((2, 5, 32, 32, 3)), {}, ValueError, "encode_many"),
        (np.zeros((5, 32, 32, 3)), {"layout": "TCHW"}, ValueError, "does not fit layout 'TCHW'"),
        (np.zeros((5, 32, 32, 3)), {"layout": "NHWC"}, ValueError, "'THWC'"),
        (np.zeros((5, 32, 32, 3), int), {}, TypeError, "int64: use uint8"),
        (np.zeros((5, 32, 32, 3), ">f4"), {}, TypeError, "convert it"),
        (np.zeros((0, 32, 32, 3)), {}, ValueError, "no frames"),
        (np.zeros((5, 0, 32, 3)), {}, ValueError, "32x0"),
        ([], {}, ValueError, "no frames"),
        ("clip.mp4", {}, TypeError, "cannot be a str"),
        ([[0]], {}, TypeError, "cannot be a list"),
        ([np.zeros((32, 32)), np.zeros((32, 48))], {}, ValueError, "48x32.*32x32"),
        (noise(), {"value_range": (1, -1)}, ValueError, "rising"),
        (noise(), {"channels": "yuv"}, ValueError, "use rgb"),
        (noise(), {"crf": 99}, ValueError, "0 to 51"),
        (noise(), {"bitrate": 800_000}, ValueError, "1,000 bits, so use 800"),
        (noise(), {"bitrate": 800, "vbv_bufsize": 1_600_000}, ValueError, "vbv-bufsize.* use 1600"),
        (noise(), {"audio": np.arange(-900.0, 900), "sample_rate": 8000}, ValueError, "reaches 900.*int16"),
        (noise(), {"pix_fmt": "yuv444p"}, ValueError, "4:2:0, so use yuv420p"),
        (noise(), {"g": 2, "keyint": 3}, ValueError, "only one"),
        (noise(), {"metadata": {"prompt": {}}}, TypeError, "'prompt' cannot be a dict"),
        (noise(), {"metadata": {"prompt": "a\0b"}}, ValueError, "NUL"),
        (noise(), {"metadata": {"seed": 1, "Seed": 2}}, ValueError, "one key"),
        (noise(), {"fps": 0}, ValueError, "fps"),
        (noise(), {"presset": "fast"}, TypeError, "did you mean 'preset'"),
        (noise(), {"crf": 20, "qp": 20}, ValueError, "contradict"),
        (noise(), {"device": "cuda:99"}, warpenc.DeviceError, "CUDA|NVIDIA"),
        (noise(), {"audio": np.zeros(99)}, ValueError, "sample_rate"),
        (noise(), {"audio": np.zeros((99, 99)), "sample_rate": 8000}, ValueError, r"\(99, 99\)"),
    ],
)
def test_errors_say_what_would_work_and_leave_the_old_file(tmp_path, video, options, error, message):
    (tmp_path / "old.mp4").write_text("old")
    with pytest.raises(error, match=message):
        warpenc.encode(video, tmp_path / "old.mp4", **options)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.mp4": "old"}
