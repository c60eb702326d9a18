"""Which columns of a manifest mean what."""

import re
from collections.abc import Collection, Iterable, Mapping

from warpenc.batch._rows import Row
from warpenc.batch._settings import NAMES

# Where a manifest has several, the first counts.
INPUT_HEADERS = (
    "input",
    "path",
    "video_path",
    "file_path",
    "filepath",
    "file",
    "file_name",
    "filename",
    "video",
    "url",
)
_HEADERS = {
    "input": INPUT_HEADERS,
    "output": ("output", "output_path"),
    "start": ("start", "start_time", "seek"),
    "end": ("end", "end_time"),
} | {name: (name,) for name in NAMES if name != "seek"}


def plain(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


class Columns:
    def __init__(self, headers: Iterable[str], ignored: Collection[str] = ()) -> None:
        ignored = set(map(plain, ignored))
        self.headers = list(headers)
        plains = [None if plain(header) in ignored else plain(header) for header in self.headers]
        self.places: dict[str, int] = {}
        """Of each column that we know."""
        self.repeated: list[str] = []
        for name, spellings in _HEADERS.items():
            if found := next((spelling for spelling in spellings if spelling in plains), None):
                self.places[name] = plains.index(found)
                self.repeated += [found] * (plains.count(found) > 1)

    def fault(self) -> str:
        if self.repeated:
            return f"two columns are named '{self.repeated[0]}'"
        return "" if "input" in self.places else f"no column names the videos: call it {', '.join(INPUT_HEADERS)}"

    def describe(self) -> str:
        read = [header.strip() for place, header in enumerate(self.headers) if place in self.places.values()]
        others = [header.strip() for header in self.headers if header.strip() and header.strip() not in read]
        return f"reading the columns {', '.join(read)}" + (f", and not {', '.join(others)}" if others else "")

    def row_of(self, values: list[object]) -> Row:
        cells = ((name, values[place]) for name, place in self.places.items() if place < len(values))
        # Only NaN differs from itself. It is how pandas leaves a number out.
        return Row({name: value for name, value in cells if value not in (None, "") and value == value}, self.fault())


class Records:
    """Reads rows that each bring their own names, as in JSON."""

    def __init__(self, ignored: Collection[str]) -> None:
        self._ignored = ignored
        self.columns = Columns([])

    def row_of(self, record: Mapping[str, object]) -> Row:
        if list(record) != self.columns.headers:
            self.columns = Columns(record, self._ignored)
        return self.columns.row_of(list(record.values()))
