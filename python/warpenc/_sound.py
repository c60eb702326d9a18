"""Reads a waveform."""

from warpenc import _native
from warpenc._arrays import host_tensor_of

_MOST_CHANNELS = 64
_TYPES = ("int16", "float16", "bfloat16", "float32", "float64")
# A loud mix passes 1 by a few decibels, and is clamped. Past this, the floats are of another range.
_GREATEST_PEAK = 4


def sound_of(waveform: object, sample_rate: int | None, channels: int | None = None) -> _native.Sound:
    """Without a known number of channels, the shorter axis is theirs."""
    if sample_rate is None:
        raise ValueError("audio needs a sample_rate")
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
    sound = tensor.interleave(axes[-1], axes[0] if len(axes) == 2 else -1)
    if sound.peak > _GREATEST_PEAK:
        raise ValueError(
            f"the audio reaches {sound.peak:g}, and its floats must run from -1 to 1: "
            "scale it, or convert it to int16 if that is its range"
        )
    return sound
