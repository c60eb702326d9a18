"""What a row is on its way: as it was read, as a task, and as a result."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Settings = Mapping[str, str | bool]
"""Keywords of `warpenc.transcode`."""


class Row(NamedTuple):
    """Its cells have the names of the columns that we know, and none is empty."""

    cells: Mapping[str, object]
    error: str = ""


class Task(NamedTuple):
    row: int
    input: str
    name: str
    """Of the output, within the output folder."""
    settings: Settings


class Result(NamedTuple):
    """A row of the table of results."""

    row: int
    """Counts from 1, without a manifest's header and empty rows."""
    input: str
    output: str | None
    status: Literal["done", "skipped", "failed"]
    """What is skipped was done by an earlier run, whose figures it has."""
    error: str | None = None
    frames: int | None = None
    duration: float | None = None
    """Of the video, in seconds."""
    width: int | None = None
    height: int | None = None
    bytes: int | None = None
    """Of the whole file."""
    seconds: float | None = None
    """That the transcode took, beside others."""
    decoder: Literal["nvdec", "cpu"] | None = None
    notices: str | None = None


def message_of(cause: object) -> str:
    if isinstance(cause, OSError) and cause.strerror:
        return f"{cause.strerror}: '{cause.filename}'" if cause.filename else cause.strerror
    return str(cause) or repr(cause)


def failure(row: int, source: str, cause: object) -> Result:
    return Result(row, source, None, "failed", message_of(cause))


def printable(text: str) -> str:
    """A file's name need not be UTF-8. Its other bytes become escapes."""
    return text.encode(errors="backslashreplace").decode()
