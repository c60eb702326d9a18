"""Makes a task of a row: its span, its settings and the name of its output."""

import datetime
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import PurePosixPath

from warpenc._options import text_of
from warpenc.batch._rows import Result, Row, Settings, Task, failure
from warpenc.batch._settings import settings_of
from warpenc.batch._storage import S3, locate, within

DEFAULT_NAME = "{folder}/{stem}{span}.mp4"
OWN_FOLDER = ".warpenc-batch"
_CONTAINERS = (".mp4", ".mov", ".mkv", ".ts", ".avi", ".m4v", ".h264", ".264")


def _seconds(column: str, value: object) -> Decimal:
    text = text_of(column, value.total_seconds() if isinstance(value, datetime.timedelta) else value)
    if not re.fullmatch(r"\d+(:[0-5]?\d){0,2}(\.\d+)?|\.\d+", text):
        raise ValueError(f'{column} "{text}" is not allowed: use seconds from 0, or [HH:]MM:SS.mmm')
    parts = reversed(text.split(":"))
    return round(sum((Decimal(part) * 60**place for place, part in enumerate(parts)), Decimal()), 6)


def _text(seconds: Decimal) -> str:
    return f"{seconds.normalize():f}"


def _span_of(cells: Mapping[str, object]) -> tuple[dict[str, str], str]:
    """As settings, and as it stands in a name."""
    times = {column: _seconds(column, cells[column]) for column in ("start", "end", "duration") if column in cells}
    start = times.get("start", Decimal())
    # Beside an end, a duration only describes the span or the source.
    end = times.get("end", start + times["duration"] if "duration" in times else None)
    if end is not None and end <= start:
        raise ValueError(f"the span ends at {_text(end)} s, which is not after its start at {_text(start)} s")
    if end is None:
        return ({"seek": _text(start), "duration": ""}, f"_{_text(start)}-") if times else ({}, "")
    return {"seek": _text(start), "duration": _text(end - start)}, f"_{_text(start)}-{_text(end)}"


def _checked_name(name: str) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or "://" in name or {"..", OWN_FOLDER} & set(path.parts) or "\0" in name:
        raise ValueError(f"the output {name!r} is not allowed: use a name within the output folder")
    if name.endswith("/") or not path.name or path.suffix.lower() not in ("", *_CONTAINERS):
        raise ValueError(f"the output {name!r} is not allowed: end it in {', '.join(_CONTAINERS)}")
    return str(path) if path.suffix else f"{path}.mp4"


def _name_in(column: str, value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    raise ValueError(f"the {column} {value!r} is not text")


@dataclass(frozen=True)
class Planner:
    root: str
    folder: str
    """Of the outputs."""
    template: str
    settings: Settings

    def __post_init__(self) -> None:
        try:
            self._name_for("/video.mp4", "")
        except (LookupError, AttributeError) as error:
            raise ValueError(f"the name '{self.template}' may have only folder, stem, name and span: {error}") from None

    def plan(self, number: int, row: Row) -> Task | Result:
        cells, source = row.cells, str(row.cells.get("input", ""))
        try:
            if "input" in cells:
                source = locate(_name_in("input", cells["input"]), self.root)
            if row.error or "input" not in cells:
                raise ValueError(row.error or "it names no input")
            if within(source, self.folder) is not None:
                raise ValueError("the input lies in the output folder: choose another for the outputs")
            span, label = _span_of(cells)
            own = {key: cells[key] for key in cells.keys() - {"input", "output", "start", "end", "duration"}}
            settings = {key: value for key, value in {**settings_of(own, self.settings), **span}.items() if value != ""}
            name = _checked_name(_name_in("output", cells["output"])) if "output" in cells else None
            return Task(number, source, name or self._name_for(self._as_named(cells, source), label), settings)
        except (ValueError, TypeError) as error:
            return failure(number, source, error)

    def _as_named(self, cells: Mapping[str, object], source: str) -> str:
        """An input in a linked folder keeps the place that the link has."""
        name = _name_in("input", cells["input"])
        if name.startswith(S3) or self.root.startswith(S3):
            return source
        named = os.path.normpath(PurePosixPath(self.root, name))
        return named if within(named, self.root) else source

    def _name_for(self, source: str, span: str) -> str:
        """An input from elsewhere brings its whole path, so that two of one name stay apart."""
        path = PurePosixPath(within(source, self.root) or source.removeprefix(S3).lstrip("/"))
        return _checked_name(self.template.format(folder=path.parent, stem=path.stem, name=path.name, span=span))
