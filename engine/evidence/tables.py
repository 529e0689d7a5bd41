"""Any CSV, Excel, JSON, JSON Lines or Parquet file as rows under normalised headers."""

import csv
import datetime as dt
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from engine.evidence import cells
from engine.evidence.readers.decoding import MAX_FILE_BYTES, decode, file_bytes, unfenced
from engine.evidence.readers.objects import Listing, read_json, read_parquet
from engine.evidence.readers.workbook import read_workbook
from engine.runtime.errors import InputError

T = TypeVar("T")
Row = dict[str, Any]
Cells = dict[int, Any]  # a row's filled cells, by column
_HEADER_WITHIN = 30  # rows
_END = "\x00"  # a line of our own, which an unclosed quotation swallows with the rest
_SEPARATORS = ",;\t|"
_UNIT = re.compile(r"[(\[].*[)\]]|[-%$€£¥]")


@dataclass
class Sheet:
    """A CSV file or a worksheet as it stands, for layouts that are not one table."""

    name: str
    rows: list[tuple[int, Cells]]  # each with its line, from 1; empty rows are left out
    usual_mark: str | None = "."


@dataclass
class Table:
    """Rows keyed by `header_key`. A row lacks the keys of its empty cells."""

    name: str
    sheet: str = ""  # or the key of a list in a JSON object
    headers: dict[str, str] = field(default_factory=dict)  # from key to the header as written
    rows: list[Row] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # where each row is in the file, from 1
    title: str = ""  # what stands above the header
    about: Row = field(default_factory=dict)  # the fields beside a list in a JSON object
    broken: list[int] = field(default_factory=list)  # lines that are not JSON objects
    usual_mark: str | None = "."  # the decimal mark, where no number proves one

    def column(self, *names: str) -> str | None:
        """The first of these keys that the table has."""
        return next((name for name in names if name in self.headers), None)

    def values(self, column: str) -> list[Any]:
        return [row.get(column) for row in self.rows]

    def dates(self, column: str) -> list[dt.date | None]:
        day_first = cells.day_comes_first(self.values(column))
        if day_first is None:
            day_first = cells.day_comes_first(self._cells())
        return self._parsed(column, lambda value: cells.parse_date(value, day_first))

    def numbers(self, column: str) -> list[float | None]:
        mark = cells.decimal_mark(self.values(column)) or cells.decimal_mark(self._cells())
        return self._parsed(
            column, lambda value: cells.parse_number(value, mark or self.usual_mark)
        )

    def where(self, index: int) -> str:
        """The place of `rows[index]`, to begin an error message."""
        sheet = f", {self.sheet}" if self.sheet else ""
        return f"{self.name}{sheet}, row {self.lines[index]}"

    def _cells(self) -> Iterable[Any]:
        return (value for row in self.rows[:2000] for value in row.values())

    def _parsed(self, column: str, parse: Callable[[Any], T]) -> list[T]:
        parsed = []
        for index, value in enumerate(self.values(column)):
            try:
                parsed.append(parse(value))
            except ValueError as error:
                raise InputError(f"{self.where(index)}: {column} {value!r:.40} {error}") from error
        return parsed


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """`Resolution Date`, `resolution-date` and `resolutionDate` all give `resolution_date`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def read_tables(path: Path) -> list[Table]:
    """A table for each sheet, or list in a JSON object. Raises `InputError` for a bad file."""
    data = file_bytes(path)
    try:
        tables = parse_tables(data, path.name)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    if broken := tables[0].broken:
        raise InputError(f"{path.name}: line {broken[0]} is not a JSON object; fix or remove it")
    return tables


def read_table(path: Path) -> Table:
    """The file's table with the most rows."""
    return max(read_tables(path), key=lambda table: len(table.rows))


def read_sheets(path: Path) -> list[Sheet]:
    """For a file with one of `SHEET_SUFFIXES`."""
    data = file_bytes(path)
    try:
        return _SHEET_READERS[path.suffix.lower()](data)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error


def parse_tables(data: bytes, name: str) -> list[Table]:
    parse = _PARSERS.get(Path(name).suffix.lower())
    if parse is None:
        raise InputError("it is not CSV, Excel, JSON, JSON Lines or Parquet")
    tables = [table for table in parse(data, name) if table.rows]
    if not tables:
        raise InputError("it has no rows")
    return tables


def _sheets(data: bytes, name: str) -> list[Table]:
    return [
        _from_grid(Table(name, sheet.name, usual_mark=sheet.usual_mark), sheet.rows)
        for sheet in _SHEET_READERS[Path(name).suffix.lower()](data)
    ]


def _delimited(data: bytes) -> list[Sheet]:
    text = unfenced(decode(data))
    csv.field_size_limit(MAX_FILE_BYTES)
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(text[:200_000], candidate))
    if declared := re.match(r'"?sep=(.)"?\n', text):
        separator, text = declared[1], text[declared.end() - 1 :]
    lines = chain(io.StringIO(text), [_END])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    *rows, (_, last) = _filled((reader.line_num, row) for row in reader)
    if last != {0: _END}:
        line = rows[-1][0] + 1 if rows else 1
        raise InputError(
            f"a quotation mark from line {line} on is never closed; close or remove it"
        )
    return [Sheet("", rows, None if separator == ";" else ".")]


def _regularity(sample: str, separator: str) -> tuple[int, int]:
    """How many rows the separator splits into one width, then that width."""
    rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _workbook(data: bytes) -> list[Sheet]:
    return [Sheet(name, _filled(enumerate(rows, 1))) for name, rows in read_workbook(data).items()]


def _filled(grid: Iterable[tuple[int, Sequence[Any]]]) -> list[tuple[int, Cells]]:
    return [
        (line, found)
        for line, row in grid
        if (found := {at: cell for at, raw in enumerate(row) if (cell := _tidy(raw)) != ""})
    ]


def _from_grid(table: Table, filled: list[tuple[int, Cells]]) -> Table:
    if not filled:
        return table
    start = _header_row([row for _, row in filled[:_HEADER_WITHIN]])
    table.title = " ".join(str(cell) for _, row in filled[:start] for cell in row.values())
    header, body = filled[start][1], filled[start + 1 :]
    at = min(header)
    if body and cells.is_day(header[at]) and cells.is_day(body[0][1].get(at)):
        header, body = {}, filled[start:]  # it has none
    keys: dict[int, str] = {}
    for at in sorted({at for _, row in filled[start:] for at in row}):
        written = str(header.get(at, ""))
        key = header_key(written) or f"column_{at + 1}"
        keys[at] = f"{key}_{at + 1}" if key in table.headers else key
        table.headers[keys[at]] = written
    if body and all(_UNIT.fullmatch(str(cell)) for cell in body[0][1].values()):
        for at, unit in body.pop(0)[1].items():
            table.headers[keys[at]] += f" {unit}"
    for line, row in body:
        if row != header:  # joined exports repeat it
            table.rows.append({keys[at]: cell for at, cell in row.items()})
            table.lines.append(line)
    return table


def _header_row(rows: list[dict[int, Any]]) -> int:
    """The first row about as wide as the table. Titles and notes above it are narrower."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    usual = max(widths, key=lambda width: (widths[width] * width, width), default=1)
    # A header may leave its corner cell empty.
    return next(
        at
        for at, row in enumerate(rows)
        if len(row) + (0 not in row) >= max(usual * 0.7, min(usual, 3))
    )


def _tidy(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.replace("\xa0", " ").strip()
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _json(data: bytes, name: str) -> list[Table]:
    listings = read_json(data, as_lines=not name.lower().endswith(".json"))
    return [table_of(name, listing) for listing in listings]


def _parquet(data: bytes, name: str) -> list[Table]:
    return [table_of(name, listing) for listing in read_parquet(data)]


def table_of(name: str, listing: Listing) -> Table:
    table = Table(name, listing.key, about={header_key(k): v for k, v in listing.beside.items()})
    for line, item in listing.objects:
        if not isinstance(item, dict):
            table.broken.append(line)
            continue
        row: Row = {}
        taken: set[str] = set()
        for written, value in item.items():
            if (key := header_key(written)) in taken:  # "Change" beside "Change %"
                key = f"{key}_{len(taken) + 1}"
            taken.add(key)
            table.headers.setdefault(key, written)
            cell = value.strip() if isinstance(value, str) else value
            if cell is not None and cell != "":
                row[key] = cell
        if row:
            table.rows.append(row)
            table.lines.append(line)
    return table


_SHEET_READERS: dict[str, Callable[[bytes], list[Sheet]]] = {
    **dict.fromkeys((".csv", ".tsv"), _delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _workbook),
}
_PARSERS: dict[str, Callable[[bytes, str], list[Table]]] = {
    **dict.fromkeys(_SHEET_READERS, _sheets),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _json),
    ".parquet": _parquet,
}
TABLE_SUFFIXES = frozenset(_PARSERS)
SHEET_SUFFIXES = frozenset(_SHEET_READERS)
