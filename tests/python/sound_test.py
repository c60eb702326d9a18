"""Sound, and how it keeps step with the frames."""

import io

import av
import numpy as np
import pytest

import warpenc
from decoded import decode, numbered, numbers


def click_time(data):
    with av.open(io.BytesIO(data)) as container:
        frames = list(container.decode(audio=0))
    loudest = max(frames, key=lambda frame: frame.to_ndarray()[0].max())
    return loudest.time + loudest.to_ndarray()[0].argmax() / loudest.sample_rate, loudest.layout.nb_channels


@pytest.mark.parametrize(("rate", "shape"), [(48000, "N"), (44100, "CN"), (40000, "NC"), (16000, "int")])
def test_sound_stays_in_sync(place, rate, shape):
    mono = np.zeros(2 * rate, np.float32)
    mono[rate : rate + 20] = 0.9
    forms = {
        "N": mono,
        "CN": np.stack([mono, 0 * mono]),
        "NC": np.stack([mono, 0 * mono], 1),
        "int": (mono * 32767).astype(np.int16),
    }
    data = warpenc.encode(place(numbered(48)), fps=24, audio=place(forms[shape]), sample_rate=rate)
    assert click_time(data) == pytest.approx((1, forms[shape].ndim), abs=0.003)
    assert decode(data)[24].time == 1


def test_a_writer_takes_sound_late_and_goes_on_after_a_refusal():
    memory = io.BytesIO()
    with warpenc.Writer(memory, fps=24, sample_rate=8000, tune="zerolatency") as writer:
        for frame in numbered(30):
            writer.write(frame)
        with pytest.raises(ValueError, match="16x16"):
            writer.write(np.zeros((16, 16, 3)), audio=np.ones(8000))
        writer.write(numbered(34)[30:], audio=np.zeros(8000))
        writer.write_audio(np.r_[np.ones(4), np.zeros(4000)])
    assert numbers(memory.getvalue()) == list(range(34))
    assert click_time(memory.getvalue())[0] == pytest.approx(1, abs=0.003)
    with pytest.raises(ValueError, match="closed"):
        writer.write(numbered(2))


@pytest.mark.parametrize("container", ["mp4", "mkv", "ts", "avi"])
@pytest.mark.parametrize("count", [7, 16])
def test_every_channel_is_kept_in_order(container, count):
    pitches = 300 + 100 * np.arange(count)
    audio = np.sin(2 * np.pi * pitches[:, None] * np.arange(4000) / 8000) / 2
    data = warpenc.encode(numbered(12), container=container, audio=audio, sample_rate=8000)
    heard = []
    for track in range((count + 1) // 2):
        with av.open(io.BytesIO(data)) as opened:
            planar = av.AudioResampler("fltp")
            frames = [each for frame in opened.decode(audio=track) for each in planar.resample(frame)]
        samples = np.concatenate([frame.to_ndarray() for frame in frames], 1)
        heard += list(np.abs(np.fft.rfft(samples, 8000)).argmax(1))
    assert heard == pytest.approx(pitches, abs=3)


@pytest.mark.parametrize("container", ["mp4", "avi"])
def test_sound_that_starts_after_the_frames_stays_in_step(container):
    memory, audio = io.BytesIO(), np.r_[np.zeros(1600), np.ones(4), np.zeros(1596)]
    with warpenc.Writer(memory, container=container, fps=25, sample_rate=8000) as writer:
        writer.write(numbered(20), audio, pts=-10)
    assert numbers(memory.getvalue()) == list(range(20))
    assert click_time(memory.getvalue())[0] == pytest.approx(15 / 25, abs=0.003)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_loud_floats_are_clamped_and_those_of_another_range_refused(place, dtype):
    wave = np.sin(np.arange(800)).astype(dtype)
    files = [
        warpenc.encode(numbered(5), audio=place(each), sample_rate=8000) for each in (wave * 2, (wave * 2).clip(-1, 1))
    ]
    assert files[0] == files[1]
    with warpenc.Writer(io.BytesIO(), sample_rate=8000) as writer:
        with pytest.raises(ValueError, match="from -1 to 1"):
            writer.write_audio(place(wave * 100))
        writer.write(numbered(5))
