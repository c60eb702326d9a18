"""Reads a waveform."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from warpenc._arrays import host_tensor_of

# AAC's own configurations.
LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "4.0", 5: "5.0", 6: "5.1", 8: "7.1"}
_MOST_CHANNELS = 64
_TYPES = ("int16", "float16", "bfloat16", "float32", "float64")
_SAMPLE_BYTES = 4
# A loud mix passes 1 by a few decibels, and is clamped. Past this, the floats are of another range.
_GREATEST_PEAK = 4
# Samples in one call of the sound's encoder. Python sees a Ctrl-C only between calls.
_PIECE = 1 << 15


def tracks_of(channels: int) -> list[int]:
    """The channels in each track. Those that no layout describes go in pairs."""
    return [channels] if channels in LAYOUTS else [2] * (channels // 2) + [1] * (channels % 2)


@dataclass(frozen=True)
class Sound:
    tracks: list[bytes]  # Each is interleaved float32.
    channels: int

    @staticmethod
    def silence(length: int, channels: int) -> Sound:
        return Sound([bytes(length * width * _SAMPLE_BYTES) for width in tracks_of(channels)], channels)

    @property
    def length(self) -> int:
        """In samples of one channel."""
        return sum(map(len, self.tracks)) // (self.channels * _SAMPLE_BYTES)

    def pieces(self) -> Iterator[Sound]:
        strides = [width * _SAMPLE_BYTES for width in tracks_of(self.channels)]
        for start in range(0, self.length, _PIECE):
            tracks = zip(self.tracks, strides, strict=True)
            yield Sound([track[start * stride : (start + _PIECE) * stride] for track, stride in tracks], self.channels)


def sound_of(waveform: object, channels: int | None) -> Sound:
    """Without a known number of channels, the shorter axis is theirs."""
    tensor = host_tensor_of(waveform)
    shape = tensor.shape
    if tensor.dtype not in _TYPES:
        raise TypeError(f"audio cannot be {tensor.dtype}: use int16, or floats from -1 to 1")
    axes = list(range(len(shape)))[len(shape) == 3 and shape[0] == 1 :]
    if (
        len(axes) == 2
        and shape[axes[0]] != channels
        and (shape[axes[1]] == channels or 0 < shape[axes[1]] < shape[axes[0]] or shape[axes[0]] == 0)
    ):
        axes.reverse()
    count = shape[axes[0]] if len(axes) == 2 else 1
    if len(axes) not in (1, 2) or not (count == channels if channels else 1 <= count <= _MOST_CHANNELS):
        raise ValueError(
            f"audio cannot have the shape {tuple(shape)}: use (samples,), (channels, samples) or (samples, channels), "
            f"where channels is {channels or f'1 to {_MOST_CHANNELS}'}"
        )
    widths = tracks_of(count)
    channel_axis = axes[0] if len(axes) == 2 else -1
    tracks = [tensor.interleave(axes[-1], channel_axis, sum(widths[:i]), width) for i, width in enumerate(widths)]
    if (peak := max(peak for _, peak in tracks)) > _GREATEST_PEAK:
        raise ValueError(
            f"the audio reaches {peak:g}, and its floats must run from -1 to 1: "
            "scale it, or convert it to int16 if that is its range"
        )
    return Sound([samples for samples, _ in tracks], count)
