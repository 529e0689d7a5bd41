"""The user's own statements, in CSV or Excel: periods across, periods down, or a line a row."""

import datetime as dt
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from engine.equity.data.items import FLOWS, MARKET, item_named, squeezed
from engine.evidence.cells import AmbiguousError, day_comes_first, decimal_mark, parse_date
from engine.evidence.tables import Cells, Sheet, read_sheets
from engine.runtime.errors import InputError
from storage.records.equity import Span

_ABOUT = {
    squeezed(spelling): name
    for name, others in {
        "ticker": "symbol",
        "name": "company, company name",
        "sector": "",
        "industry": "",
        "country": "",
        "exchange": "",
        "currency": "reporting currency, financial currency, reported currency, ccy",
        "price currency": "trading currency, quote currency",
        "price date": "",
        "units": "unit, scale, figures in, amounts in",
        "published": "filed, filing date, publication date",
    }.items()
    for spelling in [name, *filter(None, others.split(", "))]
}
_PERIOD = {"period", "periodend", "periodending", "date", "year", "fiscalyear", "yearend", "fy"}
_PERIOD |= {"asofdate", "enddate", "fiscalyearend", "fiscaldateending", "quarter"}
_LABEL, _VALUE = {"item", "lineitem", "metric", "field"}, {"value", "amount"}
_ASIDE = re.compile(r"\s*[(\[](.*)[)\]]\s*$|[:*]+$")
_TRAILING = re.compile(r"\b(?:TTM|LTM)\b", re.I)
_YEAR = re.compile(r"(?:FY ?)?\d{4}", re.I)
_PART = re.compile(r"([QH])([1-4])\W*(?:FY)?\W*(\d{4})|(\d{4})\W*([QH])([1-4])", re.I)

Period = tuple[Span | None, dt.date | None]  # the span is None until the dates' spacing shows it
UNDATED: Period = (None, None)


@dataclass(slots=True)
class Entry:
    """One cell, with what its row and column say of it."""

    name: str  # a line item, or a fact about the company such as "currency"
    rank: int
    aside: str  # what stood in brackets after the label
    period: Period
    cell: Any
    ticker: str
    where: str


@dataclass
class Statement:
    """One sheet."""

    source: str
    mark: str | None
    entries: list[Entry] = field(default_factory=list)
    heading: str = ""  # titles, which may give the currency and the scale


def read_statements(path: Path) -> list[Statement]:
    return [_SheetReader(path.name, sheet).read() for sheet in read_sheets(path)]


def _label(cell: Any) -> tuple[str, int, str] | None:
    return _worded_label(cell[:200]) if isinstance(cell, str) and not cell.isdigit() else None


@lru_cache(maxsize=4096)
def _worded_label(text: str) -> tuple[str, int, str] | None:
    aside = _ASIDE.search(text)
    bare, said = (text[: aside.start()], aside[1] or "") if aside else (text, "")
    if about := _ABOUT.get(squeezed(bare)):
        return about, 0, said
    item = item_named(bare)
    return (*item, said) if item else None


class _SheetReader:
    def __init__(self, name: str, sheet: Sheet) -> None:
        self._rows = sheet.rows
        every = [cell for _, row in sheet.rows[:2000] for cell in row.values()]
        self._day_first = day_comes_first(every)
        source = ", ".join(filter(None, (name, sheet.name)))
        self._statement = Statement(source, decimal_mark(every) or sheet.usual_mark)
        self._statement.heading = sheet.name

    def read(self) -> Statement:
        columns: dict[int, Period] = {}
        for index, (line, row) in enumerate(self._rows):
            if self._names_columns(row):
                self._statement.entries += self._records(row, self._rows[index + 1 :])
                break
            (_, first), *rest = row.items()
            if label := _label(first):
                self._statement.entries += self._along(label, dict(rest), columns, line)
            elif periods := self._periods(row, line, is_first=not columns):
                columns = periods
                self._statement.heading += f" {first}"
            elif not columns or len(row) == 1:
                self._statement.heading += " " + " ".join(map(str, row.values()))
        _settle_spans(self._statement.entries)
        return self._statement

    @staticmethod
    def _names_columns(row: Cells) -> bool:
        words = {squeezed(cell) for cell in row.values() if isinstance(cell, str)}
        known = sum(_label(cell) is not None for cell in row.values())
        is_long = words & _LABEL and words & _VALUE and (words & _PERIOD or known)
        return bool(is_long or known > 2 or (known and words & _PERIOD and len(row) > 2))

    def _along(
        self, label: tuple[str, int, str], cells: Cells, columns: dict[int, Period], line: int
    ) -> Iterator[Entry]:
        is_single = len(cells) == 1 and label[0] in (*_ABOUT.values(), *MARKET)
        for at, cell in cells.items():
            if at in columns or not columns or is_single:
                is_undated = not columns or (is_single and label[0] != "published")
                period = UNDATED if is_undated else columns.get(at, UNDATED)
                yield Entry(*label, period, cell, "", self._where(line))

    def _records(self, header: Cells, body: list[tuple[int, Cells]]) -> Iterator[Entry]:
        labels = {at: label for at, cell in header.items() if (label := _label(cell))}

        def column(names: set[str]) -> int:
            return next((at for at, cell in header.items() if squeezed(str(cell)) in names), -1)

        dated, item, value = column(_PERIOD), column(_LABEL), column(_VALUE)
        if dated < 0 and 0 not in header:
            dated = 0  # a saved data frame leaves its corner empty
        ticker = column({"ticker", "symbol"})
        for line, row in body:
            if row == header or len(row) == 1 or squeezed(str(row.get(dated))) == "total":
                continue
            period = self._period(row[dated], line) if dated in row else UNDATED
            if period is None:
                raise InputError(
                    f"{self._where(line)}: {row[dated]!r:.40} is not a period; write YYYY-MM-DD"
                )
            named = labels | ({value: one} if (one := _label(row.get(item, ""))) else {})
            whose, where = str(row.get(ticker, "")).upper(), self._where(line)
            for at in sorted(named.keys() & row.keys()):
                yield Entry(*named[at], period, row[at], whose, where)

    def _periods(self, row: Cells, line: int, *, is_first: bool) -> dict[int, Period]:
        """Under a header, an unknown line's values could pass for years or Excel's dates."""
        corner = next(iter(row.values()))
        found = {at: period for at, cell in row.items() if (period := self._period(cell, line))}
        ends = sorted(end for _, end in found.values() if end)
        is_spaced = all(80 < (later - earlier).days < 400 for earlier, later in pairwise(ends))
        is_header = squeezed(str(corner)) in _PERIOD | _LABEL or (len(ends) > 1 and is_spaced)
        is_sure = is_header or (is_first and not self._statement.entries[-1:] and len(row) > 1)
        is_written = any(
            not isinstance(row[at], int | float) and not str(row[at]).isdigit() for at in found
        )
        return (
            found
            if len(found) >= len(row) - 2 and (is_sure or (is_written and len(row) > 1))
            else {}
        )

    def _period(self, cell: Any, line: int) -> Period | None:
        text = str(cell).strip()
        span: Span | None = "ttm" if _TRAILING.search(text) else None
        if part := _PART.fullmatch(text):
            letter, number, year = part.group(1, 2, 3) if part[1] else part.group(5, 6, 4)
            span = "quarter" if letter.upper() == "Q" else "half"
            cell = f"{year}Q{min(4, int(number) * (1 if span == 'quarter' else 2))}"
        elif isinstance(cell, str):
            cell = re.sub(r"(?<=\d{4})A$", "", _TRAILING.sub("", text)).strip(" ()")
            cell = re.sub(r"^FY ?(\d\d)$", r"20\1", cell)
            if span and not cell:
                return span, None
            if (
                re.fullmatch(r"[-(]?[\d,.]+\)?", cell)
                and cell.count(".") != 2
                and not cell.isdigit()
            ):
                return None
        if isinstance(cell, float) or (isinstance(cell, str) and not re.search(r"\d\d", cell)):
            return None
        if not span and _YEAR.fullmatch(str(cell)):
            span = "year"
        try:
            end = parse_date(cell, self._day_first)
        except AmbiguousError as error:
            raise InputError(f"{self._where(line)}: {text!r:.40} {error}") from None
        except ValueError:
            return None
        return (span, end) if end and 1980 < end.year < 2100 else None

    def _where(self, line: int) -> str:
        return f"{self._statement.source}, row {line}"


def _settle_spans(entries: list[Entry]) -> None:
    """Bare dates are years, unless an item's dates lie closer together than that."""
    dated: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        if entry.period[1]:
            dated.setdefault((entry.ticker, entry.name), []).append(entry)
    for (_, name), alike in dated.items():
        if not (bare := [entry for entry in alike if entry.period[0] is None]):
            continue
        # A lone date is judged by its distance from the years beside it.
        compared = bare if len(bare) > 1 else [e for e in alike if e.period[0] in (None, "year")]
        ends = sorted({entry.period[1] for entry in compared if entry.period[1]})
        gaps = [(later - earlier).days for earlier, later in pairwise(ends)] or [365]
        span: Span = "quarter" if min(gaps) < 135 else "half" if min(gaps) < 270 else "year"
        if name in FLOWS and span != "year" and len(bare) > 1 and max(gaps) > 350:
            raise InputError(
                f"{bare[0].where}: the dates of {name} mix years with shorter periods. "
                "Name the shorter ones as H1 2025, Q3 2025 or TTM."
            )
        for entry in bare:
            entry.period = (span, entry.period[1])
