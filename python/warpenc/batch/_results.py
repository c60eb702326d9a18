"""The table of results. Rows come in any order and wait on disk, to be written in that of the input."""

import csv
import itertools
import json
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from warpenc.batch._claims import scratch_database
from warpenc.batch._rows import Result, printable
from warpenc.batch._storage import extra, storage_of

_Rows = Iterator[tuple[Any, ...]]
_PARQUET_ROWS = 65536
ARROW_TYPES = (
    dict.fromkeys(Result._fields, "string")
    | dict.fromkeys(("row", "frames", "width", "height", "bytes"), "int64")
    | dict.fromkeys(("duration", "seconds"), "float64")
)


def cells_of(result: Result) -> list[object]:
    return [printable(cell) if isinstance(cell, str) else cell for cell in result]


def _as_text(cell: object) -> object:
    """A spreadsheet would read other text as a formula, a number or a date. A whole path needs no apostrophe."""
    is_safe = not isinstance(cell, str) or not cell or cell.startswith("/") or cell[0].isalpha()
    return cell if is_safe else f"'{cell}"


def _write_csv(rows: _Rows, path: Path) -> None:
    # Without the byte-order mark, Excel does not take it for UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(Result._fields)
        writer.writerows(map(_as_text, row) for row in rows)


def _write_json_lines(rows: _Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(Result(*row)._asdict(), ensure_ascii=False) + "\n" for row in rows)


def _write_parquet(rows: _Rows, path: Path) -> None:
    arrow = extra("pyarrow", "parquet")
    schema = arrow.schema(ARROW_TYPES.items())
    with extra("pyarrow.parquet", "parquet").ParquetWriter(path, schema) as writer:
        while some := list(itertools.islice(rows, _PARQUET_ROWS)):
            writer.write_table(arrow.table(list(zip(*some, strict=True)), schema=schema))


_WRITERS: dict[str, Callable[[_Rows, Path], None]] = {
    ".csv": _write_csv,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
}


class Results:
    def __init__(self, location: str) -> None:
        self._location, self._suffix = location, PurePosixPath(location).suffix.lower()
        if self._suffix not in _WRITERS:
            raise ValueError(f"the results '{location}' must end in {', '.join(_WRITERS)}")
        if self._suffix == ".parquet":
            extra("pyarrow.parquet", "parquet")
        self._database = scratch_database(
            f"CREATE TABLE results (row INTEGER PRIMARY KEY, {', '.join(Result._fields[1:])})"
        )

    def add(self, result: Result) -> bool:
        """False if the row has its result already."""
        places = ", ".join("?" * len(result))
        return self._database.execute(f"INSERT OR IGNORE INTO results VALUES ({places})", cells_of(result)).rowcount > 0

    def write(self) -> None:
        with storage_of(self._location).creating(self._location) as path:
            _WRITERS[self._suffix](self._database.execute("SELECT * FROM results ORDER BY row"), path)

    def close(self) -> None:
        self._database.close()
