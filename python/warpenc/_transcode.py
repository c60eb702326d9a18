"""One video file into another, as the program does it."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple

from warpenc import _native
from warpenc._errors import OutOfMemoryError, warn
from warpenc._formats import Metadata, tags_of
from warpenc._options import is_setting, settings_of, text_of
from warpenc._process import check_process

_REPORT_SECONDS = 0.1
# The library has settings of these names too, in other forms.
_PROGRAMS_OWN = ("fps", "crop", "scale", "device")
_SEPARATORS = {"scale": "x", "input_size": "x", "crop": ":"}
_FOR_THE_SHELL = ("help", "version", "devices", "man", "completion", "quiet", "stats_json")


class Progress(NamedTuple):
    """Of the pass that runs."""

    frames: int
    total: int | None
    """An estimate, where the source gives one."""
    seconds: float
    kilobits_per_second: float


def transcode(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    audio: bool = True,
    container: str | None = None,
    metadata: Metadata | None = None,
    progress: Callable[[Progress], object] | None = None,
    **options: object,
) -> dict[str, Any]:
    """Converts a file, with its sound, subtitles and tags, and returns the figures of the program's --stats-json.

    >>> transcode("input.mov", "small.mp4", scale=(1280, -2), seek="1:30", duration=10, crf=20)

    Args:
        source: A video, a GIF, an image, or a pattern such as "frame%04d.png".
        output: A path. One that exists is replaced only with `overwrite=True`.
        audio: False leaves the sound out.
        container: As for `encode`, or any name that the program's --muxer takes.
        metadata: Tags to set, beside those of the source. An empty value removes one.
        progress: Is called ten times a second and at the end, in the calling thread. An error in it stops the work.
        options: Those of the program, with `_` for `-`. True stands for a flag, and a tuple for a size or a list.

    Raises:
        TypeError, ValueError: An option will not do.
        RuntimeError: The source cannot be decoded.
        DeviceError, OutOfMemoryError, OSError: As after any error or Ctrl-C, no file is left, and an older one stays.
    """
    check_process(encodes=True)
    flags = [*_flags_of({"no_audio": not audio, "muxer": container} | options), f"--output={os.fspath(output)}"]
    for key, value in tags_of({} if metadata is None else metadata).items():
        if "=" in key:
            raise ValueError(f"metadata {key!r} is not allowed: leave '=' out of the key")
        flags.append(f"--metadata={key}={value}")
    work = _plan([*flags, "--", os.fspath(source)])
    with ThreadPoolExecutor(1, "warpenc") as thread:
        try:
            running, has_ended = thread.submit(work.run), False
            while not has_ended:
                has_ended = bool(wait([running], _REPORT_SECONDS).done)
                for notice in work.take_notices():
                    warn(notice)
                frames, total, seconds, rate = work.latest()
                if progress is not None and frames > 0:
                    progress(Progress(frames, max(frames, total) if total else None, seconds, rate))
        finally:
            work.stop()
    if isinstance(running.exception(), OutOfMemoryError):
        _native.trim()
    figures: dict[str, Any] = json.loads(running.result())
    return figures


def _plan(arguments: list[str]) -> _native.Transcoding:
    if bad := next((argument for argument in arguments if "\0" in argument), None):
        raise ValueError(f"{bad!r} is not allowed: it holds a NUL")
    try:
        return _native.Transcoding([os.fsencode(argument) for argument in arguments])
    except ValueError as error:
        if unknown := re.search(r"not expected:[- ]* --([^= ]+)", str(error)):
            raise TypeError(_refusal_of(unknown[1].replace("-", "_"))) from None
        raise


def _refusal_of(name: str) -> str:
    return f"{name!r} is not an option of transcode: `warpenc --help` lists them"


def _flags_of(options: Mapping[str, object]) -> Iterator[str]:
    settings = {name: value for name, value in options.items() if is_setting(name) and name not in _PROGRAMS_OWN}
    for key, text in settings_of(settings).items():
        yield f"--{key}={text}"
    for name, value in options.items():
        if name in _FOR_THE_SHELL:
            raise TypeError(_refusal_of(name))
        if name == "split" and value is False:
            yield "--split=off"
        elif name not in settings and value is not None and value is not False:
            key = "fps" if name.endswith("fps") else name
            texts = [text_of(key, part) for part in (value if isinstance(value, tuple | list) else [value])]
            yield f"--{name.replace('_', '-')}={_SEPARATORS.get(name, ',').join(texts)}"
