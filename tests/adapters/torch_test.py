"""VideoEncoder and write_video, beside torchcodec's and torchvision's."""

import io
from importlib import import_module
from pathlib import Path

import av
import numpy as np
import pytest

from likeness import assert_alike, keyframes, parameters, rgb, scene

torch = pytest.importorskip("torch", reason="needs PyTorch: tests/adapters/run")
VideoEncoder = import_module("warpenc.torchcodec").VideoEncoder
write_video = import_module("warpenc.torchvision").write_video

FRAMES = scene()
NCHW = FRAMES.transpose(0, 3, 1, 2).copy()
SOUND = {"audio_fps": 32000, "audio_codec": "aac", "audio_array": torch.sin(torch.arange(32000).view(2, -1) / 9) / 2}


@pytest.fixture
def torchcodec():
    return pytest.importorskip("torchcodec", reason="needs torchcodec: tests/adapters/run")


def test_video_encoder_has_the_signatures(torchcodec):
    for name in ("__init__", "to_file", "to_tensor", "to_file_like"):
        assert parameters(getattr(VideoEncoder, name)) == parameters(getattr(torchcodec.encoders.VideoEncoder, name))


@pytest.mark.parametrize(
    ("extension", "keywords"),
    [
        ("mp4", {}),
        ("mkv", {"codec": "libx264", "pixel_format": "yuv420p", "crf": 17.5, "preset": "fast"}),
        ("mov", {"codec": "h264", "extra_options": {"qp": 15, "tune": "film", "g": 4}}),
        ("avi", {}),
    ],
)
def test_video_encoder_is_like_the_real_one(torchcodec, to_tensor, extension, keywords):
    ours, theirs = f"ours.{extension}", f"theirs.{extension}"
    torchcodec.encoders.VideoEncoder(torch.from_numpy(NCHW), frame_rate=25).to_file(theirs, **keywords)
    encoder, file = VideoEncoder(to_tensor(NCHW), frame_rate=25), io.BytesIO()
    encoder.to_file(Path(ours), **keywords)
    assert_alike(ours, theirs)
    encoder.to_file_like(file, extension, **keywords)
    tensor = encoder.to_tensor(extension, **keywords)
    assert tensor.numpy().tobytes() == Path(ours).read_bytes()
    assert np.array_equal(rgb(io.BytesIO(file.getvalue())), rgb(ours))
    if "extra_options" in keywords:
        assert keyframes(ours) == [0, 4, 8]


def test_torchcodec_seeks_in_the_result(torchcodec):
    tensor = VideoEncoder(torch.from_numpy(NCHW), frame_rate=29.97).to_tensor("mp4", crf=12)
    decoder = torchcodec.decoders.VideoDecoder(tensor)
    assert len(decoder) == 12 and decoder.metadata.average_fps == pytest.approx(29.97)
    for index in (7, 2, 11, 0):
        assert np.abs(decoder[index].numpy() - NCHW[index].astype(float)).mean() < 4


@pytest.mark.parametrize(
    ("frames", "rate"), [(NCHW, 25), (torch.zeros(3, 8, 8).byte(), 25), (torch.zeros(2, 3, 8, 8), 25), (None, 0)]
)
def test_video_encoder_refuses_what_the_real_one_does(torchcodec, frames, rate):
    for encoder in (VideoEncoder, torchcodec.encoders.VideoEncoder):
        with pytest.raises(ValueError, match="frame"):
            encoder(torch.from_numpy(NCHW) if frames is None else frames, frame_rate=rate)


@pytest.mark.parametrize("keywords", [{"codec": "libx265"}, {"pixel_format": "yuv444p"}, {"format": "webm"}])
def test_video_encoder_refuses_by_name(keywords):
    with pytest.raises(ValueError, match=next(iter(keywords.values()))):
        VideoEncoder(torch.from_numpy(NCHW), frame_rate=25).to_tensor(**{"format": "mp4"} | keywords)


@pytest.mark.parametrize(
    ("frames", "keywords"),
    [(FRAMES, {}), (FRAMES.astype(np.float32), {"video_codec": "h264", "options": {"crf": "17"}}), (FRAMES, SOUND)],
)
def test_write_video_is_like_the_real_one(torchvision_io, to_tensor, frames, keywords):
    assert parameters(write_video) == parameters(torchvision_io.write_video)
    write_video("ours.mp4", to_tensor(frames), 24.0, **keywords)
    torchvision_io.write_video("theirs.mp4", to_tensor(frames), 24.0, **keywords)
    assert_alike("ours.mp4", "theirs.mp4")
    if keywords is SOUND:
        sound = np.concatenate([frame.to_ndarray() for frame in av.open("ours.mp4").decode(audio=0)], 1)
        assert np.abs(sound[:, :16000] - SOUND["audio_array"].numpy()).mean() < 0.02


def test_write_video_takes_an_array_of_three_frames():
    write_video("a.mp4", FRAMES[:3], 24)
    assert rgb("a.mp4").shape == FRAMES[:3].shape


@pytest.mark.parametrize("keywords", [{"audio_codec": "mp3"}, {"audio_options": {"b": "1k"}}, {"audio_fps": None}])
def test_write_video_refuses_by_name(keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        write_video("a.mp4", FRAMES, 24, **SOUND | keywords)
