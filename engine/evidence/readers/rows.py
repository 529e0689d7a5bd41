"""Tables as documents: an article for each row that has a text, else the figures of each date."""

import datetime as dt
import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from engine.evidence import cells
from engine.evidence.readers.document import make_document
from engine.evidence.readers.objects import Listing
from engine.evidence.tables import Row, Table, table_of
from engine.runtime.errors import InputError
from storage.documents import Document

_TEXT = ("content", "text", "body", "article", "maintext", "full_text", "abstract", "正文", "内容")
_TITLE = ("title", "headline", "subject", "标题")
_URL = ("url", "link", "source_url", "链接")
_PUBLISHER = ("publisher", "source", "source_domain", "outlet", "来源")
_ID = ("id", "doc_id", "document_id", "article_id")
_DATES = (
    *("date_publish", "published", "published_at", "date_published", "published_date"),
    *("publish_date", "publication_date", "pub_date", "date", "datetime", "timestamp"),
    *("created_at", "observation_date", "as_of", "datum", "fecha", "日期", "发布时间"),
    *("updated", "updated_at", "last_updated", "modified", "last_modified", "date_modified"),
)
_PERIODS = ("day", "month", "quarter", "period", "year", "time")


def table_documents(
    tables: list[Table], written: dt.date | None, notes: list[str]
) -> list[Document]:
    """`written` is the user's own date for the file. What is left unread is added to `notes`."""
    whole = table_of(tables[0].name, Listing([(1, tables[0].about)]))
    if whole.rows and whole.column(*_TEXT):  # one article, with lists such as its authors
        tables = [whole, *tables]
    return [document for table in tables for document in _documents(table, written, notes)]


def _documents(table: Table, written: dt.date | None, notes: list[str]) -> Iterator[Document]:
    if table.broken:
        notes.append(f"lines that are not JSON: {len(table.broken):,}, from line {table.broken[0]}")
    has_text = table.column(*_TEXT)
    columns = [key for key in _DATES if key in table.headers]
    if not (has_text and columns):
        columns += _other_date_columns(table, periods=not columns)
    found = [_dates(table, column, notes) for column in columns]
    dates = [[date for date in row if date] for row in zip(*found, strict=True)]
    dates = dates or [[] for _ in table.rows]
    return _articles(table, dates) if has_text else _figures(table, dates, written)


def _articles(table: Table, dates: list[list[dt.date]]) -> Iterator[Document]:
    groups = [
        [key for key in names if key in table.headers]
        for names in (_TEXT, _TITLE, _URL, _PUBLISHER, _ID)
    ]
    for row, line, known in zip(table.rows, table.lines, dates, strict=True):
        text, title, url, publisher, key = (_first(row, names) for names in groups)
        text = (text or title).replace("\r\n", "\n")
        yield make_document(
            title=title or " ".join(text[:100].split()[:12]),
            text=text,
            date=known[0] if known else None,
            revised=max(known, default=None),  # a crawl holds the edits made until then
            url=url,
            publisher=publisher,
            key=key,
            locator=f"sheet {table.sheet}, row {line}" if _is_sheet(table) else "",
        )


def _figures(
    table: Table, dates: list[list[dt.date]], written: dt.date | None
) -> Iterator[Document]:
    """Rows of different dates stay apart, so that the cut-off can fall between them."""
    by_date: dict[dt.date | None, list[str]] = defaultdict(list)
    for row, known in zip(table.rows, dates, strict=True):
        pairs = (f"{table.headers[key]}: {_written(cell)}" for key, cell in row.items())
        line = " ".join("; ".join(pair.removeprefix(": ") for pair in pairs).split())
        by_date[_row_date(known, written)].append(
            line.removesuffix(".") + "." * (not line.endswith("。"))
        )
    name = table.title or ", ".join(filter(None, (Path(table.name).stem, table.sheet)))
    for date, lines in by_date.items():
        yield make_document(
            title=name,
            text="\n\n".join(lines),
            date=date,
            locator=f"sheet {table.sheet}" if _is_sheet(table) else "",
        )


def _is_sheet(table: Table) -> bool:
    return bool(table.sheet) and not table.name.lower().endswith(".json")


def _row_date(known: list[dt.date], written: dt.date | None) -> dt.date | None:
    """The latest day that the row can report on. One still to come is only a plan or a deadline."""
    past = [date for date in known if date <= (written or dt.date.today())]
    return max(past, default=None) or written or min(known, default=None)


def _other_date_columns(table: Table, *, periods: bool) -> list[str]:
    """Columns that hold dates by their name or their looks, or else one such as `year`."""

    opening: dict[str, list[Any]] = defaultdict(list)  # each column's first three values
    for row in table.rows:
        for key, cell in row.items():
            if len(opening[key]) < 3 and not cells.is_missing(cell):
                opening[key].append(cell)

    def holds_dates(column: str) -> bool:
        try:
            return any(cells.parse_date(value, True) for value in opening[column])
        except ValueError:
            return False

    named = [
        key
        for key in table.headers
        if key not in _DATES and ("date" in key.split("_") or any(map(cells.is_day, opening[key])))
    ]
    by_period = filter(holds_dates, _PERIODS if periods else ())
    return list(filter(holds_dates, named)) or list(islice(by_period, 1))


def _dates(table: Table, column: str, notes: list[str]) -> list[dt.date | None]:
    """A cell such as `Total` leaves its row undated. A date with two readings stops the file."""
    values = table.values(column)
    day_first = cells.day_comes_first(values)
    dates: list[dt.date | None] = []
    unread = []
    for index, value in enumerate(values):
        try:
            dates.append(cells.parse_date(value, day_first))
        except cells.AmbiguousError as error:
            raise InputError(f"row {table.lines[index]}: the date {value} {error}") from error
        except ValueError:
            dates.append(None)
            unread.append(f"row {table.lines[index]}: {value!r:.40}")
    if unread:
        notes.append(f"unreadable dates: {len(unread):,}, from {unread[0]}")
    return dates


def _first(row: Row, names: list[str]) -> str:
    return next((_written(row[name]) for name in names if name in row), "")


def _written(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list) and all(isinstance(item, str) for item in cell):
        return "\n".join(cell)
    if isinstance(cell, dict) and isinstance(cell.get("name"), str):
        return str(cell["name"])
    if isinstance(cell, dict | list):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return f"{cell:.12g}" if isinstance(cell, float) else str(cell)
