"""Test frames, and what PyAV makes of the Python package's output."""

import io

import av
import numpy as np


def decode(data):
    with av.open(io.BytesIO(data)) as container:
        return list(container.decode(video=0))


def yuv(frame):
    """The three planes, as integers."""
    return [
        np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width].astype(int) for plane in frame.planes
    ]


def centre(frame):
    return [int(plane[plane.shape[0] // 2, plane.shape[1] // 2]) for plane in yuv(frame)]


def numbered(count, height=32, width=48):
    """THWC. Each frame is one grey, which tells its index."""
    greys = (np.arange(count) * 4 % 256).astype(np.uint8)
    return np.broadcast_to(greys[:, None, None, None], (count, height, width, 3)).copy()


def numbers(data):
    return [round((centre(frame)[0] - 16) * 255 / 219 / 4) for frame in decode(data)]


def noise(count=5, height=32, width=48):
    return np.random.default_rng(1).integers(0, 256, (count, height, width, 3), np.uint8)
