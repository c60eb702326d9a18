"""The way of a container's bytes from libav to the caller.

libav always writes to a file, the draft. It must open that again to move an MP4's index to the front, and if it called
Python to write, a Ctrl-C in that call would be swallowed along with the bytes.
"""

import os
import weakref
from collections.abc import Callable
from typing import BinaryIO

from warpenc import _native
from warpenc._formats import FLOWING_FORMATS
from warpenc._targets import Destination, Memory, NewFile, Stream, name_of, open_target, path_of

_COPY_BYTES = 1 << 22
# Matroska's header, which gets the duration and the place of the index at the end, is shorter.
HEADER_BYTES = 1 << 16


class Output:
    def __init__(
        self, destination: Destination | None, format_name: str, on_fragment: Callable[[bytes], object] | None
    ) -> None:
        self._target = target = None if destination is None else open_target(destination)
        self._on_fragment = on_fragment
        self._unsent = bytearray()  # The start of a fragment.
        self._taken = 0
        self.name = name_of(destination)
        self.is_fragmented = on_fragment is not None
        is_read_early = isinstance(target, Stream) and not isinstance(destination, Memory)
        self.flows = self.is_fragmented or (is_read_early and format_name in FLOWING_FORMATS)
        """Whether the bytes leave as they are made. Otherwise the draft holds them all until `publish`."""
        self.rewrites_header = (
            self.flows and format_name == "matroska" and isinstance(target, Stream) and target.can_rewrite()
        )
        self._is_in_place = isinstance(target, NewFile) and not self.flows
        self.draft: BinaryIO = (
            target.file
            if isinstance(target, NewFile) and self._is_in_place
            else os.fdopen(_native.create_memory_file(), "r+b")
        )
        self.url = f"file:{path_of(self.draft)}"
        self.discard = weakref.finalize(self, _discard, os.getpid(), target, self.draft)

    def pass_on(self) -> None:
        """Sends what libav has written since the last call, if the output flows."""
        if self.flows:
            self._empty_draft()

    def publish(self) -> None:
        """Once libav has closed the draft. Unless the output flows, that is the whole file, and nobody has seen it."""
        self.draft.flush()
        if not self._is_in_place:
            self._empty_draft()
        if self.rewrites_header and isinstance(self._target, Stream):
            self._target.rewrite_start(os.pread(self.draft.fileno(), HEADER_BYTES, 0))
        if self._target is not None:
            self._target.publish()

    def _empty_draft(self) -> None:
        pieces = []
        while data := os.pread(self.draft.fileno(), _COPY_BYTES, self._taken):
            self._taken += len(data)
            if self.is_fragmented:
                pieces += self._cut_fragments(data)
            elif self._target is not None:
                self._target.write(data)
        # This frees the memory. libav goes on where it was, and so leaves a hole.
        os.ftruncate(self.draft.fileno(), min(self._taken, HEADER_BYTES))
        for fragment in pieces:
            if self._target is not None:
                self._target.write(fragment)
            if self._on_fragment is not None:
                self._on_fragment(fragment)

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


def _discard(process: int, target: NewFile | Stream | None, draft: BinaryIO) -> None:
    if os.getpid() != process:
        return
    if target is not None:
        target.discard()
    draft.close()
