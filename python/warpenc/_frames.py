"""Reads an array as frames: which axis is which, and what its values mean."""

import math
from dataclasses import dataclass

from warpenc._arrays import Array
from warpenc._options import Options
from warpenc._value_range import check_default_range

_TYPES = ("uint8", "float16", "bfloat16", "float32", "float64")
_ORDERS = {"rgb": 0, "rgba": 0, "bgr": 1, "bgra": 1, "grey": 2, "gray": 2}  # To `warpenc_channels`.
_CHANNEL_COUNTS = (1, 3, 4)
_USUAL_LAYOUTS = {2: ("HW",), 3: ("HWC", "CHW"), 4: ("THWC", "TCHW", "CTHW"), 5: ("BTHWC", "BTCHW", "BCTHW")}


@dataclass(frozen=True)
class Frames:
    array: Array
    axes: tuple[int, ...]  # Of time, height, width and channels, or -1.
    count: int
    size: tuple[int, int]  # Width and height.
    channels: int
    value_range: tuple[float, float]


class FrameReader:
    def __init__(self, options: Options) -> None:
        layout = options.get("layout")
        self._layout = None if layout is None else str(layout).upper()
        if self._layout is not None and not (
            set("HW") <= set(self._layout) <= set("BTCHW") and len(set(self._layout)) == len(self._layout)
        ):
            raise ValueError(f"layout {layout!r} is not allowed: name each axis once, as in 'THWC', 'CTHW' or 'HW'")
        self._channels = options.get("channels") or "rgb"
        if self._channels not in _ORDERS:
            raise ValueError(f"channels {self._channels!r} is not allowed: use {', '.join(_ORDERS)}")
        given = options.get("value_range")
        if given is not None and not (len(given) == 2 and given[0] < given[1] and math.isfinite(given[1] - given[0])):
            raise ValueError(f"value_range {given!r} is not allowed: use (black, white) in rising order, as in (-1, 1)")
        self._has_range = given is not None
        self._value_range = (0.0, 0.0) if given is None else (float(given[0]), float(given[1]))
        self._size: tuple[int, int] | None = None

    def _candidates(self, shape: list[int], is_whole_video: bool) -> list[str]:
        if (layout := self._layout) is not None:
            # One layout serves for a batch and for its single frames.
            forms = (layout, layout.replace("B", ""), layout.replace("B", "").replace("T", ""), "T" + layout)
            return [next((form for form in forms if len(form) == len(shape) == len(set(form))), "")]
        usual = list(_USUAL_LAYOUTS.get(len(shape), ()))
        is_one_frame = not is_whole_video and any(self._fits(layout, shape) for layout in usual)
        return [*usual, "THW"] if len(shape) == 3 and not is_one_frame else usual

    def _fits(self, layout: str, shape: list[int]) -> bool:
        sizes = dict(zip(layout, shape, strict=False))
        return bool(layout) and sizes.get("B", 1) == 1 and sizes.get("C", 1) in _CHANNEL_COUNTS

    def _layout_of(self, shape: list[int], is_whole_video: bool) -> str:
        readings = [layout for layout in self._candidates(shape, is_whole_video) if self._fits(layout, shape)]
        as_before = [each for each in readings if (shape[each.index("W")], shape[each.index("H")]) == self._size]
        readings = as_before or readings
        if len(readings) > 1:
            raise ValueError(
                f"the shape {tuple(shape)} could be {' or '.join(readings)}: give layout={readings[0]!r}, or the other"
            )
        if not readings:
            expected = f"layout {self._layout!r}" if self._layout else "a layout such as THWC, TCHW, CTHW or HWC"
            batch = ", and encode_many takes a batch of clips" if len(shape) == 5 else ""
            raise ValueError(f"the shape {tuple(shape)} does not fit {expected}: C must be 1, 3 or 4{batch}")
        return readings[0]

    def read(self, array: Array, is_whole_video: bool) -> Frames:
        shape = array.tensor.shape
        if array.is_image:
            return Frames(array, (-1, 0, 1, 2), 1, (shape[1], shape[0]), _ORDERS["rgb"], (0, 0))
        if array.tensor.dtype not in _TYPES:
            raise TypeError(f"frames cannot be {array.tensor.dtype}: use {', '.join(_TYPES)}")
        layout = self._layout_of(shape, is_whole_video)
        axes = tuple(layout.find(letter) for letter in "THWC")
        count, height, width, channels = (shape[axis] if axis >= 0 else 1 for axis in axes)
        if width * height == 0:
            raise ValueError(f"the frames are {width}x{height}: they need at least one pixel")
        if channels > 1 and _ORDERS[self._channels] == _ORDERS["grey"]:
            raise ValueError(f"channels is {self._channels!r}, but the frames have {channels}: use 'rgb' or 'bgr'")
        if not self._has_range and array.tensor.dtype != "uint8" and count > 0:
            check_default_range(array, axes)
        self._size = self._size or (width, height)
        order = _ORDERS["grey" if channels == 1 else self._channels]
        return Frames(array, axes, count, (width, height), order, self._value_range)
