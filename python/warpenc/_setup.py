"""The options of one call, checked once, for any number of streams."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from warpenc import _native
from warpenc._errors import warn
from warpenc._frames import FrameRules, Frames
from warpenc._options import Options, ratio_of, settings_of
from warpenc._yuv import UNTAGGED, input_color_of

# Python's cost of a clip is mostly that of its opening, so those of so many sizes are kept.
_KEPT_OPENINGS = 64


class Opening(NamedTuple):
    """What a stream's first frames decide."""

    native: _native.Opening
    size: tuple[int, int]
    gpu: int | None
    exact_depth: int | None

    def check_depth(self, frames: Frames) -> None:
        if frames.exact_depth != self.exact_depth:
            raise ValueError(
                f"these frames have {frames.exact_depth} bits, and the first made a lossless stream of "
                f"{self.exact_depth}: keep to one type, or give output_depth"
            )


class Setup:
    def __init__(self, options: Options) -> None:
        self.settings = settings_of(options)
        self.rules = FrameRules(options, self.settings)
        self.codec = self.settings.get("codec", "h264").lower()
        self.fps = ratio_of(self.settings.get("fps", "25"))
        self.timebase = ratio_of(self.settings.get("timebase", str(1 / self.fps)))
        self._openings: dict[object, Opening] = {}

    def change(self, settings: Mapping[str, str]) -> None:
        self.settings |= settings
        self.rules.follow(self.settings)
        self._openings.clear()

    def check_for_many(self) -> None:
        """Refuses what would make every clip fail."""
        _native.check_settings(self.settings)

    @property
    def writes_pass_file(self) -> bool:
        return self.settings.get("pass") in ("1", "3")

    def opening_for(self, frames: Frames) -> Opening:
        key = (frames.size, frames.gpu, frames.colour, frames.hdr, frames.exact_depth)
        if key not in self._openings:
            if len(self._openings) == _KEPT_OPENINGS:
                self._openings.clear()
            self._openings[key] = self._make_opening(frames)
        return self._openings[key]

    def _make_opening(self, frames: Frames) -> Opening:
        crop = self.settings.get("crop", "none").split(":")
        width, height = map(int, crop[:2]) if len(crop) > 1 else (side + side % 2 for side in frames.size)
        settings = {"width": str(width), "height": str(height)}
        if frames.colour is None:
            settings["rgb"] = "on"
        elif frames.colour != UNTAGGED:
            settings["input-color"] = input_color_of(frames.colour)
        if frames.exact_depth is not None:
            settings["output-depth"] = str(frames.exact_depth)
        settings |= self.settings
        if (gpu := frames.gpu) is not None:
            if settings.get("device", "auto") not in ("auto", "cuda", f"cuda:{gpu}"):
                raise ValueError(
                    f"the frames are on cuda:{gpu}, but device is {settings['device']!r}: move them, or drop it"
                )
            settings["device"] = f"cuda:{gpu}"
        if any(side % 2 for side in frames.size) and len(crop) == 1:
            given = "x".join(map(str, frames.size))
            warn(f"4:2:0 video needs even sides, so {given} becomes {width}x{height} by repeating the edge")
        native = _native.Opening(settings, _terms_of(self.fps), _terms_of(self.timebase), *frames.hdr)
        return Opening(native, (int(settings["width"]), int(settings["height"])), gpu, frames.exact_depth)


def _terms_of(ratio: Fraction) -> tuple[int, int]:
    return ratio.numerator, ratio.denominator
