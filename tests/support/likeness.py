"""Compares an adapter's file with that of the line that it replaces."""

import inspect

import av
import numpy as np


def scene(count=12, height=48, width=64):
    """THWC. Smooth, strongly coloured and moving, so that a wrong matrix, order or frame shows."""
    t, y, x = np.ogrid[:count, :height, :width]
    waves = np.broadcast_arrays(np.sin(x / 19 + t / 3), np.cos(y / 15 - t / 4), np.sin((x + y) / 27 + t / 5))
    return (128 + 110 * np.stack(waves, -1)).astype(np.uint8)


def rgb(source):
    with av.open(source) as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


def facts(source):
    """What a reader learns of the video, with its frames' times in milliseconds."""
    with av.open(source) as container:
        frames = list(container.decode(video=0))
        return {
            "container": container.format.name,
            "codecs": [each.codec_context.name for each in container.streams],
            "size": (frames[0].width, frames[0].height),
            "format": frames[0].format.name,
            "times": [round(1000 * (frame.time - frames[0].time)) for frame in frames],
        }


def keyframes(source):
    with av.open(source) as container:
        return [index for index, frame in enumerate(container.decode(video=0)) if frame.key_frame]


def distance(first, second):
    return np.abs(first.astype(float) - second).mean()


def assert_alike(ours, theirs):
    """BT.709 in place of BT.601, or a frame's shift, is more than 6 off."""
    assert facts(ours) == facts(theirs)
    assert distance(rgb(ours), rgb(theirs)) < 4


def parameters(function):
    return [(each.name, each.kind, each.default) for each in inspect.signature(function).parameters.values()]
