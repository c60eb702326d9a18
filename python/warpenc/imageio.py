"""A plugin for imageio. That looks for no plugins by itself, so importing this module is what registers the name.

>>> import warpenc.imageio
>>> imageio.v3.imwrite("clip.mp4", frames, plugin="warpenc", fps=24)
>>> writer = imageio.get_writer("clip.mp4", format="warpenc", fps=24)
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, cast

from imageio.config.plugins import PluginConfig, known_plugins
from imageio.core.request import URI_BYTES, URI_FILENAME, InitializationError, IOMode, Request
from imageio.core.v3_plugin_api import PluginV3

from warpenc import Writer
from warpenc._arrays import is_array
from warpenc._ffmpeg_options import RGB_MATRIX, Keywords, keywords_of, options_of_arguments
from warpenc._formats import format_of
from warpenc._imageio_options import at_best_quality, rate_options, scaling_to_blocks
from warpenc._options import is_setting
from warpenc._yuv import PACKINGS

_CHANNELS = {"rgb24": "rgb", "bgr24": "bgr", "rgba": "rgba", "bgra": "bgra", "gray": "grey"}
_CHANNELS |= {"rgb48le": "rgb", "gray16le": "grey"}
_WRITERS_KEYWORDS = ("layout", "channels", "value_range", "metadata")


class WarpencPlugin(PluginV3):
    """Writes video, from arrays on the host or on a GPU. The first frames fix the keywords.

    Attributes:
        container_metadata: The file's tags. They are read with the first frames.
    """

    def __init__(self, request: Request, *, container: str | None = None) -> None:
        super().__init__(request)
        self.container_metadata: dict[str, object] = {}
        self._writer: Writer | None = None
        self._is_open = True
        self._stream_keywords: Keywords = {}
        self._container = container or (request.extension or "")[1:].lower() or None
        if request.mode.io_mode is not IOMode.write:
            raise InitializationError("warpenc only writes")
        try:
            format_of(None, self._container, "h264")
        except ValueError as error:
            raise InitializationError(str(error)) from None

    def write(self, ndimage: Any, *, is_batch: bool | None = None, **keywords: Any) -> bytes | None:
        """Adds one frame or many, with the channels last.

        Args:
            is_batch: Only a shape of (T, H, W) with W up to 4 needs it.
            keywords: Those of imageio's ffmpeg and pyav plugins, `metadata`, and those of `warpenc.Options`.
                `bitrate` counts bits, as in imageio.

        Returns:
            The file, if it was opened as "<bytes>".
        """
        if not self._is_open:
            raise ValueError("the file is closed")
        if self._writer is None:
            first = ndimage
            if isinstance(ndimage, Iterable) and not is_array(ndimage):
                rest = iter(ndimage)
                if (first := next(rest, None)) is None:
                    raise ValueError("no frames have been given: the video needs at least one")
                ndimage, is_batch = chain([first], rest), False
            self._writer = self._open(first, is_batch, **self._stream_keywords | keywords)
        self._writer.write(ndimage)
        if self.request._uri_type != URI_BYTES:
            return None
        self.close()
        return cast("bytes", self.request.get_result())

    def init_video_stream(
        self,
        codec: str,
        *,
        fps: float = 24,
        pixel_format: str | None = None,
        max_keyframe_interval: int | None = None,
        force_keyframes: bool | None = None,
    ) -> None:
        """As in the pyav plugin. Every group of pictures is closed, whatever `force_keyframes` says."""
        self._stream_keywords = {"codec": codec, "fps": fps, "pixelformat": pixel_format, "g": max_keyframe_interval}

    def write_frame(self, frame: Any, *, pixel_format: str = "rgb24") -> None:
        """As in the pyav plugin."""
        if self.request._uri_type == URI_BYTES:
            raise ValueError("'<bytes>' takes all its frames in one write: for single frames, open an io.BytesIO")
        self.write(frame, is_batch=False, in_pixel_format=pixel_format)

    def close(self) -> None:
        was_open, self._is_open = self._is_open, False
        if was_open and self._writer is not None:
            self._writer.close()
        super().close()

    def __exit__(self, error_type: object, *rest: object) -> None:
        if error_type is not None and self._writer is not None:
            self._writer.discard()
            self._is_open = False
        self.close()

    def __del__(self) -> None:
        if hasattr(self, "_writer"):  # Not after a keyword that __init__ does not take.
            self.close()

    def _open(
        self,
        first: Any,
        is_batch: bool | None,
        *,
        fps: float = 10,
        codec: str | None = None,
        quality: float | None = None,
        bitrate: float | str | None = None,
        pixelformat: str | None = None,
        out_pixel_format: str | None = None,
        in_pixel_format: str = "rgb24",
        macro_block_size: int | None = None,
        ffmpeg_params: Sequence[object] | None = None,
        output_params: Sequence[object] | None = None,
        ffmpeg_log_level: str | None = None,
        **others: Any,
    ) -> Writer:
        own = {name: value for name, value in others.items() if value is not None and value != []}
        for name in own:
            if not is_setting(name) and name not in _WRITERS_KEYWORDS:
                raise TypeError(f"{name!r} has no counterpart in warpenc's plugin: drop it")
        if in_pixel_format not in _CHANNELS:
            raise ValueError(f"in_pixel_format {in_pixel_format!r} is not allowed: use {', '.join(_CHANNELS)}")
        options = rate_options(codec, quality, bitrate) | {"pix_fmt": pixelformat or out_pixel_format}
        options |= options_of_arguments([*(output_params or []), *(ffmpeg_params or [])])
        keywords: Keywords = {"fps": fps, "metadata": self.container_metadata} | keywords_of(codec, options) | own
        if own.get("channels") not in PACKINGS:
            shape: Sequence[int] = getattr(first, "shape", ())
            is_grey = len(shape) == 2 or (len(shape) == 3 and (is_batch or shape[2] > 4))
            reading = {"layout": "THW" if is_grey else "THWC", "channels": _CHANNELS[in_pixel_format]}
            keywords = RGB_MATRIX | reading | keywords
        keywords = at_best_quality(first, keywords, quality)
        keywords = scaling_to_blocks(first, keywords, macro_block_size) | keywords
        is_path = self.request._uri_type == URI_FILENAME
        output = self.request.filename if is_path else self.request.get_file()
        return Writer(output, container=self._container, **keywords)


known_plugins["warpenc"] = PluginConfig(name="warpenc", class_name="WarpencPlugin", module_name=__name__)
