"""What `quality`, `bitrate` and `macro_block_size` mean to imageio's ffmpeg plugin, and so to diffusers."""

from typing import cast

from warpenc._arrays import array_of
from warpenc._errors import warn
from warpenc._ffmpeg_options import Keywords, codec_of
from warpenc._frames import Frames
from warpenc._options import Options
from warpenc._setup import Setup


def rate_options(codec: str | None, quality: float | None, bitrate: float | str | None) -> dict[str, object]:
    """As FFmpeg's options. A quality of 10 gets the best that all frames can have, until `at_best_quality`."""
    if bitrate is not None or quality is None:
        return {"b": bitrate}
    if not 0 <= quality <= 10:
        raise ValueError(f"quality {quality} is not allowed: use 0 to 10")
    loss = 1 - quality / 10
    return {"crf": max(1, int(loss * 51))} if codec_of(codec) == "h264" else {"qp": int(loss * 30) + 1}


def at_best_quality(frames: object, keywords: Keywords, quality: float | None) -> Keywords:
    """A quality of 10 is lossless where the first frames allow it, unless another option has set the rate."""
    if quality != 10 or keywords.get("crf") != 1:
        return keywords
    lossless = keywords | {"crf": 0}
    try:
        _read(frames, lossless)
    except ValueError as error:
        _read(frames, keywords)  # Raises what is wrong at any quality.
        warn(f"quality 10 is taken as crf 1: {str(error).rpartition(': ')[0]}")
        return keywords
    return lossless


def scaling_to_blocks(frames: object, keywords: Keywords, block: int | None) -> Keywords:
    """Each side grows to a multiple of `block`."""
    if block is None or block <= 1:
        return {}
    size = _read(frames, keywords).size
    width, height = (side + -side % block for side in size)
    return {} if (width, height) == size else {"width": width + width % 2, "height": height + height % 2, "scale": True}


def _read(frames: object, keywords: Keywords) -> Frames:
    rules = Setup(cast("Options", {name: value for name, value in keywords.items() if name != "metadata"})).rules
    return rules.read(array_of(frames, rules.is_lossless), "part", None)
