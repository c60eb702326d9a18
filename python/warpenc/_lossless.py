"""What a lossless stream can give back: grey integers and YUV 4:2:0, of up to 10 bits."""

from collections.abc import Mapping
from typing import Any

from warpenc import _native

DEEPEST = 10
_LOW_BITS_OF_P010 = 0x3F


def is_lossless(settings: Mapping[str, str]) -> bool:
    """Of settings whose values have been checked."""
    is_h264 = settings.get("codec", "h264").lower() == "h264"
    return is_h264 and any(float(settings.get(key, 1)) < 1 for key in ("crf", "qp"))


def refusal(what: str, cause: str, remedy: str = "use a crf from 1") -> ValueError:
    return ValueError(f"{what} cannot be coded without loss, since {cause}: {remedy}")


def refusal_of_rgb(what: str) -> ValueError:
    return refusal(what, "RGB does not survive 4:2:0", "give grey or YUV 4:2:0, or use a crf from 1")


def check_av_frame(frame: Any) -> None:
    """Grey of more than 10 bits passes, since its values may yet fit."""
    form = frame.sw_format if frame.format.name == "cuda" else frame.format
    what, count = f"a frame of {form.name}", len(form.components)
    if form.is_rgb or form.has_palette or form.name.startswith("xyz"):
        raise refusal_of_rgb(what)
    if count in (2, 4):
        raise refusal(what, "the stream has no alpha")
    if form.name.startswith("grayf"):
        raise refusal(what, "floats would be rounded")
    if count == 1:
        return
    if (form.chroma_width(4), form.chroma_height(4)) != (2, 2):
        raise refusal(what, "the stream's chroma is 4:2:0")
    if form.components[0].bits > DEEPEST:
        raise refusal(what, f"the stream has at most {DEEPEST} bits")
    if frame.width % 2 or frame.height % 2:
        raise refusal(what, f"its size {frame.width}x{frame.height} is odd", "pad or crop it to even sides")


def check_values(tensor: _native.Tensor, axes: tuple[int, ...], black: float, white: float, depth: int) -> None:
    """Of integers in host memory. `axes` are those of time, height, width and channels, or -1."""
    least, greatest, _ = tensor.extremes(axes)
    if least < black or greatest > white:
        fits_deeper = depth < DEEPEST and white == 2**depth - 1 and greatest < 2**DEEPEST
        raise refusal(
            f"values from {least} to {greatest}",
            f"this stream of {depth} bits holds {black:g} to {white:g}",
            "give output_depth=10" if fits_deeper else "bring them into that range",
        )


def check_deep_yuv(tensor: _native.Tensor, packing: str) -> None:
    """Of packed frames in host memory."""
    axes = (0, 1, 2, -1) if len(tensor.shape) == 3 else (-1, 0, 1, -1)
    if packing == "i010":
        check_values(tensor, axes, 0, 2**DEEPEST - 1, DEEPEST)
    elif tensor.extremes(axes)[2] & _LOW_BITS_OF_P010:
        raise refusal("these p010 frames", f"they use more than their {DEEPEST} high bits")
