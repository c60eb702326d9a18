"""Reads a waveform."""

from dataclasses import dataclass

from warpenc._arrays import host_tensor_of

# AAC's own configurations.
LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "4.0", 5: "5.0", 6: "5.1", 8: "7.1"}
_TYPES = ("float32", "float64", "int16")


@dataclass(frozen=True)
class Sound:
    samples: bytes  # Interleaved float32.
    channels: int


def sound_of(waveform: object, channels: int | None) -> Sound:
    """Without a known number of channels, the shorter axis is theirs."""
    if isinstance(waveform, Sound):
        return waveform
    tensor = host_tensor_of(waveform)
    shape = tensor.shape
    if tensor.dtype not in _TYPES:
        raise TypeError(f"audio cannot be {tensor.dtype}: use int16, or float32 or float64 from -1 to 1")
    axes = list(range(len(shape)))[len(shape) == 3 and shape[0] == 1 :]
    if (
        len(axes) == 2
        and shape[axes[0]] != channels
        and (shape[axes[1]] == channels or shape[axes[1]] < shape[axes[0]])
    ):
        axes.reverse()
    count = shape[axes[0]] if len(axes) == 2 else 1
    if len(axes) not in (1, 2) or count not in ([channels] if channels else LAYOUTS):
        raise ValueError(
            f"audio cannot have the shape {tuple(shape)}: use (samples,), (channels, samples) or (samples, channels), "
            f"where channels is {channels or '1 to 6, or 8'}"
        )
    return Sound(tensor.interleave(axes[-1], axes[0] if len(axes) == 2 else -1), count)
