"""Turns tensors into H.264 or MPEG-4 video on the GPU that holds them.

>>> mp4 = warpenc.encode(video, fps=24, crf=18, layout="CTHW", value_range=(-1, 1))

`encode` and `encode_many` take whole clips, `Writer` takes frames as they come, and `Encoder` gives bare packets.
"""

from warpenc import _native
from warpenc._batch import encode_many
from warpenc._clips import encode
from warpenc._encoder import Encoder, Packet, StreamInfo, release_memory
from warpenc._errors import DeviceError, OutOfMemoryError, WarpencWarning
from warpenc._options import Options
from warpenc._writer import Writer

__all__ = [
    "DeviceError",
    "Encoder",
    "Options",
    "OutOfMemoryError",
    "Packet",
    "StreamInfo",
    "WarpencWarning",
    "Writer",
    "encode",
    "encode_many",
    "release_memory",
]
__version__: str = _native.version()
