"""The way of a container's bytes from a recording to the caller.

A plain file is written in place. All else gets its bytes from a draft in memory: libav must read an MP4 back to move
the index to the front, and if it called Python to write, a Ctrl-C in that call would be swallowed along with the bytes.
"""

import os
import weakref
from collections.abc import Callable

from warpenc import _native
from warpenc._formats import FLOWING_FORMATS
from warpenc._targets import Destination, Memory, NewFile, Stream, is_plain_file, name_of, open_target


class Output:
    def __init__(
        self, destination: Destination | None, format_name: str, on_fragment: Callable[[bytes], object] | None
    ) -> None:
        self.name = name_of(destination)
        self.path = os.path.realpath(self.name) if on_fragment is None and is_plain_file(destination) else None
        """Where the recording itself writes, if anywhere."""
        self._target = target = None if destination is None or self.path is not None else open_target(destination)
        self._on_fragment = on_fragment
        self._unsent = bytearray()  # The start of a fragment.
        is_read_early = isinstance(target, Stream) and not isinstance(destination, Memory)
        self.flows = on_fragment is not None or (is_read_early and format_name in FLOWING_FORMATS)
        """Whether the bytes leave as they are made. Otherwise the draft holds them all until `publish`."""
        self.rewrites_header = (
            self.flows and format_name == "mkv" and isinstance(target, Stream) and target.can_rewrite()
        )
        self.discard = weakref.finalize(self, _discard, os.getpid(), target)

    def pass_on(self, recording: _native.Recording) -> None:
        """Sends what has been written since the last call, if the output flows."""
        if self.flows:
            self._empty_draft(recording)

    def publish(self, recording: _native.Recording) -> None:
        """Once the recording is finished."""
        self._empty_draft(recording)
        if self.rewrites_header and isinstance(self._target, Stream):
            self._target.rewrite_start(recording.head())
        if self._target is not None:
            self._target.publish()

    def _empty_draft(self, recording: _native.Recording) -> None:
        while data := recording.take_bytes():
            for piece in [data] if self._on_fragment is None else self._cut_fragments(data):
                if self._target is not None:
                    self._target.write(piece)
                if self._on_fragment is not None:
                    self._on_fragment(piece)

    def _cut_fragments(self, data: bytes) -> list[bytes]:
        """The header ends with its moov box, and each fragment with its mdat."""
        self._unsent += data
        fragments, start = [], 0
        while len(header := self._unsent[start : start + 8]) == 8:
            start += int.from_bytes(header[:4], "big")
            if start <= len(self._unsent) and bytes(header[4:]) in (b"moov", b"mdat"):
                fragments.append(bytes(self._unsent[:start]))
                del self._unsent[:start]
                start = 0
        return fragments


def _discard(process: int, target: NewFile | Stream | None) -> None:
    if os.getpid() == process and target is not None:
        target.discard()
