"""Reads CSV, JSON Lines and Parquet, a row at a time."""

import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from typing import IO

from warpenc.batch._columns import Columns, Records
from warpenc.batch._rows import Row
from warpenc.batch._storage import extra

Notice = Callable[[str], object]

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 100
_LONGEST_CELL = 1 << 24
_PARQUET_ROWS = 4096
_NOT_NUMBERS = ("input", "output", "deblock")
# These are never as exact as a thousandth, so 2.000 may well be two thousand.
_LARGE_NUMBERS = ("bitrate", "vbv_maxrate", "vbv_bufsize", "frames", "keyint", "split", "target_size")


def _lines(file: IO[bytes]) -> IO[str]:
    """A caption in another encoding does no harm, so only the cells that are read must be UTF-8."""
    return io.TextIOWrapper(file, "utf-8-sig", "surrogateescape", newline="")


def _find_header(lines: list[str], ignored: Collection[str]) -> tuple[int, str, Columns]:
    """The line and the delimiter that give the most columns that we know. So a title such as "Video" is passed over."""
    readings = (
        (number, delimiter, Columns(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []), ignored))
        for number, line in enumerate(lines)
        for delimiter in _DELIMITERS
    )
    return max(
        readings,
        key=lambda reading: (
            len(reading[2].places) * ("input" in reading[2].places),
            -reading[0],
            len(reading[2].headers),
        ),
        default=(0, ",", Columns([])),
    )


def _plain_number(name: str, text: str, delimiter: str) -> str:
    """With a decimal point, and no zeros at its end."""
    if name in _NOT_NUMBERS:
        return text
    if re.fullmatch(r"\d([.,]\d+)?[eE][-+]?\d\d?", text):
        return f"{Decimal(text.replace(',', '.')).normalize():f}"
    if not (number := re.fullmatch(r"([\d:]+)([.,])(\d+)", text)):
        return text
    whole, mark, fraction = number.groups()
    may_group = name in _LARGE_NUMBERS or (mark == "," and delimiter != ";")
    if may_group and re.fullmatch(r"[1-9]\d{0,2}.\d{3}", text):
        small = f"{whole}.{fraction.removesuffix('0') if fraction.endswith('0') else fraction + '0'}"
        raise ValueError(f'{name} "{text}" has two readings: write {whole}{fraction} or {small}')
    return f"{whole}.{fraction}".rstrip("0").removesuffix(".")


def _csv_row(values: list[str], columns: Columns, delimiter: str) -> Row:
    cells = {name: values[place] for name, place in columns.places.items() if place < len(values) and values[place]}
    try:
        if any(values[len(columns.headers) :]):
            raise ValueError(f"it has more cells than the header: put quotes around one that holds '{delimiter}'")
        for name, text in cells.items():
            if re.search("[\udc80-\udcff]", text):
                raise ValueError(f"its {name} is not UTF-8: save the manifest as CSV UTF-8")
        return Row({name: _plain_number(name, text, delimiter) for name, text in cells.items()})
    except ValueError as error:
        return Row(cells, str(error))


def read_csv(file: IO[bytes], ignored: Collection[str], notice: Notice) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = _lines(file)
    top = list(itertools.islice(lines, _MOST_TITLE_LINES))
    if any("\0" in line for line in top):
        raise ValueError("it is not UTF-8 text: save it as CSV UTF-8")
    header, delimiter, columns = _find_header(top, ignored)
    if columns.fault():
        raise ValueError(columns.fault())
    notice(columns.describe())
    body = itertools.chain(top[header + 1 :], lines)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 0
    try:
        for cells in reader:
            line = reader.line_num
            if any(values := [cell.strip() for cell in cells]):
                yield _csv_row(values, columns, delimiter)
    except csv.Error as error:
        raise ValueError(f"a quote from line {header + line + 2} on is not closed at its cell's end: {error}") from None


def read_json_lines(file: IO[bytes], ignored: Collection[str], notice: Notice) -> Iterator[Row]:
    records = Records(ignored)
    for index, (number, line) in enumerate(pair for pair in enumerate(_lines(file), 1) if pair[1].strip()):
        try:
            record = json.loads(line)
        except ValueError as error:
            record = error
        if isinstance(record, dict):
            row = records.row_of(record)
        else:
            cause = f" ({record.msg})" if isinstance(record, json.JSONDecodeError) else ""
            row = Row({}, f"line {number} is not a JSON object{cause}")
        if index == 0:
            if row.error:  # Then it is no manifest at all.
                raise ValueError(row.error)
            notice(records.columns.describe())
        yield row


def read_parquet(file: IO[bytes], ignored: Collection[str], notice: Notice) -> Iterator[Row]:
    table = extra("pyarrow.parquet", "parquet").ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    columns = Columns(table.schema_arrow.names, ignored)
    if columns.fault():
        raise ValueError(columns.fault())
    notice(columns.describe())
    records = Records(())
    for batch in table.iter_batches(_PARQUET_ROWS, columns=[columns.headers[at] for at in columns.places.values()]):
        yield from (row for row in map(records.row_of, batch.to_pylist()) if row.cells)


READERS = {
    ".csv": read_csv,
    ".tsv": read_csv,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".parquet": read_parquet,
}
