"""The options of `warpenc.transcode` that a batch, or one of its rows, may have."""

import difflib
import functools
import typing
from collections.abc import Mapping

from warpenc._options import Options, text_of
from warpenc._transcode import _SEPARATORS, _flags_of, _plan
from warpenc.batch._rows import Settings

# The input brings the first kind. The rest write more than the one file, or are the worker's to choose.
_LEFT_OUT = (
    "layout channels value_range width height fps timebase sar rgb input_color colorprim transfer colormatrix range "
    "chromaloc timecodes pass_ pass_file recon psnr timing device threads"
)
_PROGRAMS_OWN = ("seek", "duration", "frames", "output_fps", "scale", "split", "target_size")
_TYPES = typing.get_type_hints(Options)

NAMES = tuple(sorted({*_TYPES, *_PROGRAMS_OWN, "audio"} - set(_LEFT_OUT.split())))
SWITCHES = tuple(name for name in NAMES if name == "audio" or (_TYPES.get(name) is bool and name != "scale"))
_RATE_MODES = ("crf", "qp", "bitrate", "target_size")
_WORDS = dict.fromkeys(("on", "true", "yes", "1"), True) | dict.fromkeys(("off", "false", "no", "0"), False)


def _value_of(name: str, value: object) -> str | bool:
    """One form for each value, so that a batch is not done again because it was spelled another way."""
    if isinstance(value, tuple | list):
        return _SEPARATORS.get(name, ":").join(map(str, value))
    text = text_of(name.removeprefix("output_"), value)
    if name in SWITCHES:
        if text.lower() not in _WORDS:
            raise ValueError(f'{name} "{text}" is not allowed: use on or off')
        return _WORDS[text.lower()]
    return value if isinstance(value, bool) else _WORDS[text.lower()] if text.lower() in ("true", "false") else text


def settings_of(options: Mapping[str, object], defaults: Settings | None = None) -> Settings:
    """Checks each value. A way to set the rate takes the place of that in `defaults`."""
    for name in options.keys() - NAMES:
        close = difflib.get_close_matches(name, NAMES, 1)
        advice = f"did you mean {close[0]!r}?" if close else "`warpenc-batch --help` lists them"
        raise TypeError(f"{name!r} is not an option of a batch: {advice}")
    given = {name: _value_of(name, value) for name, value in options.items() if value is not None}
    if len(modes := [name for name in _RATE_MODES if name in given]) > 1:
        raise ValueError(f"{modes[0]} and {modes[1]} contradict each other: drop one")
    if given:
        _check(tuple(given.items()))
    return {name: value for name, value in (defaults or {}).items() if not (modes and name in _RATE_MODES)} | given


@functools.lru_cache(256)
def _check(items: tuple[tuple[str, str | bool], ...]) -> None:
    _plan([*_flags_of({name: value for name, value in items if name != "audio"}), "--output=out.mp4", "--", "in"])
