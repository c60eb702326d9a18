"""Reads an array as frames: which axis is which, and what its values mean."""

import functools
import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

from warpenc import _lossless, _native, _yuv
from warpenc._arrays import Array, host_tensor_of
from warpenc._options import Options
from warpenc._value_range import check_default_range

_WHITES = {"uint8": 255, "uint16": 65535, "bool": 1}
_FLOATS = ("float16", "bfloat16", "float32", "float64")
_ORDERS = {"rgb": 0, "rgba": 0, "bgr": 1, "bgra": 1, "grey": 2, "gray": 2}  # To `warpenc_channels`.
_CHANNEL_COUNTS = (1, 3, 4)
_USUAL_LAYOUTS = {2: ("HW",), 3: ("HWC", "CHW"), 4: ("THWC", "TCHW", "CTHW"), 5: ("BTHWC", "BTCHW", "BCTHW")}
_STEP_LAYOUTS = {3: ("THW",), 4: ("THWC", "TCHW")}

# What an array is: a whole clip, one or more of a video's frames, or a frame for each of several cameras.
Role = Literal["clip", "part", "step"]


class Frames(NamedTuple):
    native: _native.Frames
    count: int  # type: ignore[assignment]
    size: tuple[int, int]  # Width and height.
    gpu: int | None
    colour: _yuv.Colour | None = None  # Of YUV.
    needs_wait: bool = False  # Nothing keeps the caller from overwriting them before the GPU has read them.
    hdr: _yuv.Hdr = _yuv.NO_HDR
    exact_depth: int | None = None  # Of the lossless stream that they were read for.

    def wait_for_reads(self) -> None:
        """Once they are sent."""
        if self.needs_wait and self.gpu is not None:
            _yuv.wait_for_reads(self.gpu)


class FrameRules:
    def __init__(self, options: Options, settings: Mapping[str, str]) -> None:
        layout = options.get("layout")
        self._layout = None if layout is None else str(layout).upper()
        if self._layout is not None and not (
            set("HW") <= set(self._layout) <= set("BTCHW") and len(set(self._layout)) == len(self._layout)
        ):
            raise ValueError(f"layout {layout!r} is not allowed: name each axis once, as in 'THWC', 'CTHW' or 'HW'")
        self._channels = options.get("channels") or "rgb"
        if self._channels not in (allowed := [*_ORDERS, *_yuv.PACKINGS]):
            raise ValueError(f"channels {self._channels!r} is not allowed: use {', '.join(allowed)}")
        given = options.get("value_range")
        if self._channels in _yuv.PACKINGS and (given is not None or self._layout not in (None, "HW", "THW")):
            raise ValueError(
                f"{self._channels} frames have a layout and values of their own: drop layout and value_range"
            )
        if given is not None and not (len(given) == 2 and given[0] < given[1] and math.isfinite(given[1] - given[0])):
            raise ValueError(f"value_range {given!r} is not allowed: use (black, white) in rising order, as in (-1, 1)")
        self._has_input_color = options.get("input_color") is not None
        self._value_range = None if given is None else (float(given[0]), float(given[1]))
        self._pix_fmt = options.get("pix_fmt") or ""
        self.follow(settings)

    def follow(self, settings: Mapping[str, str]) -> None:
        """Takes note of the settings as they now are."""
        self.is_lossless = _lossless.is_lossless(settings)
        self._chosen_depth = int(settings.get("output-depth", 0))

    def read(self, array: Array, role: Role, known_size: tuple[int, int] | None) -> Frames:
        """`known_size` is that of the frames before."""
        if not array.is_image and (array.yuv is not None or self._channels in _yuv.PACKINGS):
            return self._read_yuv(array)
        tensor = array.tensor
        shape, dtype = tuple(tensor.shape), tensor.dtype
        if dtype not in (types := (*_WHITES, *_FLOATS)):
            raise TypeError(f"frames cannot be {dtype}: use {', '.join(types)}")
        axes = (-1, 0, 1, 2) if array.is_image else _axes_of(shape, self._layout, role, known_size)
        count, height, width, channels = [shape[axis] if axis >= 0 else 1 for axis in axes]
        if width * height == 0:
            raise ValueError(f"the frames are {width}x{height}: they need at least one pixel")
        order = _ORDERS["grey" if channels == 1 else "rgb" if array.is_image else self._channels]
        if channels > 1 and order == _ORDERS["grey"]:
            raise ValueError(f"channels is {self._channels!r}, but the frames have {channels}: use 'rgb' or 'bgr'")
        if channels > 1 and not array.is_grey_image:
            self._refuse_colour()
        value_range, depth = None if array.is_image else self._value_range, None
        if self.is_lossless:
            depth = self._chosen_depth or (10 if dtype == "uint16" else 8)
            value_range = value_range or (0, 2**depth - 1)
            _check_lossless(array, axes, channels, value_range, depth)
        elif value_range is None and dtype in _FLOATS and count > 0:
            check_default_range(array, axes)
        native = _native.Frames(tensor, axes, order, value_range or (0, _WHITES.get(dtype, 1)), array.stream)
        return Frames(native, count, (width, height), array.gpu, exact_depth=depth)

    def _read_yuv(self, array: Array) -> Frames:
        self._refuse_colour()
        yuv = array.yuv or _yuv.of_packed(array.tensor, self._channels)
        if self.is_lossless and array.yuv is None and yuv.depth > 8:
            _lossless.check_deep_yuv(_on_host(array), self._channels)
        colour = _yuv.UNTAGGED if self._has_input_color else yuv.colour
        native = _native.Frames(yuv.planes, yuv.format, yuv.length, yuv.size, colour, array.stream)
        depth = (self._chosen_depth or yuv.depth) if self.is_lossless else None
        return Frames(native, yuv.length, yuv.size, array.gpu, colour, array.stream is None, yuv.hdr, depth)

    def _refuse_colour(self) -> None:
        if self._pix_fmt.startswith("gray"):
            raise ValueError(f"pix_fmt is {self._pix_fmt!r}, but the frames have colour: give grey ones, or drop it")


def _on_host(array: Array) -> _native.Tensor:
    try:
        return array.tensor if array.gpu is None else host_tensor_of(array.source)
    except TypeError:
        kind = type(array.source).__name__
        raise ValueError(f"cannot see if the values in a {kind} on the GPU fit: move it to the host") from None


def _check_lossless(
    array: Array, axes: tuple[int, ...], channels: int, value_range: tuple[float, float], depth: int
) -> None:
    dtype, (black, white) = array.tensor.dtype, value_range
    if channels > 1:
        raise _lossless.refusal_of_rgb(f"frames of {channels} channels")
    if dtype in _FLOATS:
        raise _lossless.refusal(f"frames of {dtype}", "floats would be rounded", "give integers, or use a crf from 1")
    if black > 0 or white < _WHITES[dtype]:
        _lossless.check_values(_on_host(array), axes, black, white, depth)


def _fits(layout: str, shape: tuple[int, ...]) -> bool:
    sizes = dict(zip(layout, shape, strict=False))
    return bool(layout) and sizes.get("B", 1) == 1 and sizes.get("C", 1) in _CHANNEL_COUNTS


def _candidates(shape: tuple[int, ...], layout: str | None, role: Role) -> list[str]:
    if layout is not None:
        # One layout serves for a batch and for its single frames.
        forms = (layout, layout.replace("B", ""), layout.replace("B", "").replace("T", ""), "T" + layout)
        return [next((form for form in forms if len(form) == len(shape) == len(set(form))), "")]
    if role == "step":
        return list(_STEP_LAYOUTS.get(len(shape), ()))
    usual = list(_USUAL_LAYOUTS.get(len(shape), ()))
    is_one_frame = role == "part" and any(_fits(each, shape) for each in usual)
    return [*usual, "THW"] if len(shape) == 3 and not is_one_frame else usual


@functools.lru_cache(256)
def _axes_of(
    shape: tuple[int, ...], layout: str | None, role: Role, known_size: tuple[int, int] | None
) -> tuple[int, ...]:
    """Those of time, height, width and channels, or -1."""
    readings = [each for each in _candidates(shape, layout, role) if _fits(each, shape)]
    as_before = [each for each in readings if (shape[each.index("W")], shape[each.index("H")]) == known_size]
    readings = as_before or readings
    if len(readings) > 1:
        raise ValueError(
            f"the shape {shape} could be {' or '.join(readings)}: give layout={readings[0]!r}, or the other"
        )
    if not readings:
        usual = "NHWC or NCHW, where N counts the cameras" if role == "step" else "THWC, TCHW, CTHW or HWC"
        expected = f"layout {layout!r}" if layout else f"a layout such as {usual}"
        batch = ", and encode_many takes a batch of clips" if len(shape) == 5 else ""
        raise ValueError(f"the shape {shape} does not fit {expected}: C must be 1, 3 or 4{batch}")
    return tuple(readings[0].find(letter) for letter in "THWC")
