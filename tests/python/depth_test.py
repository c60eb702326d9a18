"""Ten bits and HDR, from arrays, images and PyAV's frames."""

import av
import numpy as np
import pytest
from PIL import Image

import warpenc
from crafted import MASTERED, make_hdr
from decoded import decode, noise
from exact import DISPLAY, HDR_FACTS, containers_hdr, samples_of, streams_hdr
from media import colour_tags

# Eight bits would be off by up to two levels.
LUMA = np.broadcast_to(400 + np.arange(32) // 2, (32, 32))
LIGHT = (LUMA - 64) / 876
WORDS = np.round(LIGHT * 65535).astype(np.uint16)
I010 = np.concatenate([LUMA, np.full((16, 32), 512)]).astype(np.uint16)


def luma_error(video):
    (frame,) = decode(video)
    assert frame.format.name == "yuv420p10le"
    return np.abs(np.frombuffer(frame.planes[0], np.uint16).reshape(32, -1)[:, :32] - LUMA).mean()


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (np.dstack([LIGHT] * 3), {"layout": "HWC", "output_depth": 10}),
        (np.dstack([WORDS] * 3), {"layout": "HWC", "pix_fmt": "yuv420p10le"}),
        ((LUMA - 64).astype(np.uint16), {"output_depth": 10, "value_range": (0, 876), "pix_fmt": "yuv420p"}),
        (I010, {"pix_fmt": "yuv420p10", "channels": "i010"}),
        (I010 << 6, {"pix_fmt": "p010le", "channels": "p010"}),
    ],
)
def test_deep_arrays_keep_their_bits(place, frame, options):
    assert luma_error(warpenc.encode(place(frame), qp=1, **options)) < 0.2


def test_deep_images_and_frames_keep_their_bits():
    rgb = av.VideoFrame.from_ndarray(np.dstack([WORDS] * 3), format="rgb48le")
    planes = np.stack([LUMA, *np.full((2, 32, 32), 512)], -1).astype(np.uint16) << 6
    yuv = av.VideoFrame.from_ndarray(planes, format="yuv444p16le", channel_last=True)
    for frame in (Image.fromarray(WORDS), rgb, yuv):
        assert luma_error(warpenc.encode(frame, qp=1, output_depth=10)) < 0.2


def test_a_stored_pass_file_still_fits_its_smooth_floats(tmp_path):
    sky = np.broadcast_to(np.linspace(0.4, 0.45, 128)[:, None, None], (128, 128, 3))
    bits = "1376 867 569 396 294 234 199 179 167 157 135 107 94 87 84 82 81 81 80 80 80 80 80 80"
    stored = tmp_path / "sky.pass"
    stored.write_text(f"warpenc-pass 1\n128 128 25 1\nI 40000 128 128 128 128 {bits}\nend 1\n")
    assert len(decode(warpenc.encode(sky, layout="HWC", bitrate=99, pass_=2, pass_file=stored))) == 1


def test_true_is_white():
    mask = noise()[..., :1] > 127
    assert warpenc.encode(mask) == warpenc.encode(mask.astype(np.uint8) * 255)


def test_packets_and_facts_follow_the_depth():
    with warpenc.Encoder(output_depth=10, recon=True) as encoder:
        (packet,) = encoder.encode(LIGHT) + encoder.flush()
        assert (encoder.info.depth, encoder.info.lossless, encoder.info.profile) == (10, False, 110)
    assert packet.reconstruction == samples_of(packet.data, "yuv420p10le").tobytes()


def test_hdr_is_made_from_floats(tmp_path):
    pq = {"colorprim": "bt2020", "transfer": "smpte2084", "colormatrix": "bt2020nc"}
    path = tmp_path / "out.mp4"
    warpenc.encode([LIGHT] * 3, path, output_depth=10, qp=1, keyint=2, mastering_display=DISPLAY, cll=(4000, 400), **pq)
    assert colour_tags(path) == ["bt2020", "smpte2084", "bt2020nc", "tv"]
    assert containers_hdr(path) == HDR_FACTS and streams_hdr(path) == [True, None, True]
    assert np.abs(samples_of(path, "yuv420p10le")[:1024] - LUMA.ravel()).mean() < 0.2


def test_a_decoded_frame_brings_its_hdr_unless_it_is_tone_mapped(tmp_path):
    with av.open(make_hdr(tmp_path / "in.mp4", x265=MASTERED)) as source:
        frames = list(source.decode())
    warpenc.encode(frames, path := tmp_path / "out.mkv", output_depth=10)
    assert colour_tags(path)[1] == "smpte2084" and containers_hdr(path) == HDR_FACTS and streams_hdr(path) == [True]
    warpenc.encode(frames, path)
    assert colour_tags(path)[1] == "bt709" and not containers_hdr(path) and streams_hdr(path) == [None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pix_fmt": "yuv420p10le", "output_depth": 8}, "contradict"),
        ({"pix_fmt": "yuv420p10le", "codec": "mpeg4"}, "output-depth"),
        ({"pix_fmt": "gray10le"}, "the frames have colour"),
        ({"cll": 1000}, 'cll "1000".*MAXCLL,MAXFALL'),
        ({"cll": (65536, 0)}, "0 to 65535"),
        ({"mastering_display": DISPLAY.replace("WP", "W")}, r"use G\(X,Y\)"),
        ({"mastering_display": DISPLAY + ")"}, r"use G\(X,Y\)"),
    ],
)
def test_what_cannot_be_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        warpenc.encode(noise(), **options)
