"""Dates and numbers as people write them. What could mean two things is refused, not guessed."""

import calendar
import datetime as dt
import math
import re
import sys
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_MISSING = {"", "-", "--", "–", "—", ".", "n/a", "#n/a", "na", "nan", "nat", "none", "null"}
_YEAR_FIRST = re.compile(r"(\d{4})\s*[-/.年]\s*(\d\d?)\s*[-/.月]\s*(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_PERIOD = re.compile(r"(?:FY ?)?([12]\d{3})(?:[-/.年M](\d\d?)月?|[- ]?([QH])([1-4])|年)?", re.I)
_PERIOD_FIRST = re.compile(r"(?:([QH])([1-4])|([1-4])([QH]))[-/ ]*(?:FY ?|')?((?:\d\d){1,2})", re.I)
_COMPACT = re.compile(r"([12]\d{3})(\d\d)(\d\d)(?:[T; ]?\d{6}Z?)?")
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,2})?")  # the commonest, with one reading
_EXCEL_EPOCH = dt.date(1899, 12, 30)
_DECORATION = re.compile(r"[\s'’$€£¥₹₩%()+]|^[A-Z]{1,3}(?=\W*\d)|(?<=[\d\s])[A-Z]{3}$")


class AmbiguousError(ValueError):
    """A value has two readings. The message gives the fix."""


def is_missing(value: object) -> bool:
    if isinstance(value, str):
        return len(value) < 12 and value.strip().lower() in _MISSING
    return value is None or (isinstance(value, float) and math.isnan(value))


def is_day(value: object) -> bool:
    """Whether it is plainly a date, whatever its column is called."""
    if not isinstance(value, str):
        return isinstance(value, dt.date)
    year_last = _YEAR_LAST.match(value)
    written = _YEAR_FIRST.match(value) or (year_last and len(year_last[4]) == 4)
    return len(value) < 40 and bool(written)


def day_comes_first(values: Iterable[object]) -> bool | None:
    """The order that dates like 25/03/2024 prove for their column, if they agree on one."""
    proven = set()
    for value in values:
        if isinstance(value, str) and (match := _YEAR_LAST.match(value.strip())):
            first, second = int(match[1]), int(match[3])
            if (first > 12) != (second > 12):
                proven.add(first > 12)
    return proven.pop() if len(proven) == 1 else None


def parse_date(value: object, day_first: bool | None = None) -> dt.date | None:
    """None for an empty cell, `ValueError` for anything else that is no date.

    A year, quarter or month counts as its last day, so that it cannot slip under a cut-off.
    """
    if is_missing(value):
        return None
    if isinstance(value, dt.date):
        return value.date() if isinstance(value, dt.datetime) else value
    try:
        return _written_date(str(value).strip().removesuffix(".0"), day_first)
    except AmbiguousError:
        raise
    except (ValueError, OverflowError) as error:
        raise ValueError("is not a date; write it as YYYY-MM-DD") from error


@lru_cache(maxsize=20_000)
def _written_date(text: str, day_first: bool | None) -> dt.date:
    if match := _YEAR_FIRST.match(text) or _COMPACT.fullmatch(text):
        return dt.date(int(match[1]), int(match[2]), int(match[3]))
    if match := _YEAR_LAST.match(text):
        first, second, year = int(match[1]), int(match[3]), _full_year(match[4])
        if max(first, second) > 12:
            day_first = first > 12
        elif day_first is None and match[2] != "." and first != second:
            raise AmbiguousError("could be day/month or month/day; write it as YYYY-MM-DD")
        return dt.date(year, first, second) if day_first is False else dt.date(year, second, first)
    if match := _PERIOD_FIRST.fullmatch(text):  # Q1 2024 or 2H24
        text = f"{_full_year(match[5])}{match[1] or match[4]}{match[2] or match[3]}"
    if match := _PERIOD.fullmatch(text):
        months = 6 if match[3] in ("H", "h") else 3
        year, month = int(match[1]), int(match[2] or months * int(match[4] or 4))
        return dt.date(year, month, calendar.monthrange(year, month)[1])
    if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", text):
        return _EXCEL_EPOCH + dt.timedelta(days=int(text[:5]))
    if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", text):
        return dt.datetime.fromtimestamp(int(text[:10]), dt.UTC).date()
    return _date_in_words(text)


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if year > 99 else year + (1900 if year > 68 else 2000)


def _date_in_words(text: str) -> dt.date:
    if len(text) > 60 or not re.search(r"\d\d", text):
        raise ValueError(text)
    if not re.search(r"[^\W\d]{3}", text):  # it would take the 3 of W3 2024 for a month
        raise ValueError(text)
    import dateparser

    moment: dt.datetime | None = dateparser.parse(
        re.sub(r" [+-]\d{4}(?= \d{4}$)", "", text),  # it trips on a zone before the year
        languages=["en", "de", "fr", "es", "it", "pt", "nl", "ru", "vi"],
        settings={
            "PARSERS": ["absolute-time"],
            "REQUIRE_PARTS": ["month", "year"],
            "PREFER_DAY_OF_MONTH": "last",
        },
    )
    if moment is None:
        raise ValueError(text)
    return moment.date()


def decimal_mark(values: Iterable[object]) -> str | None:
    """The mark that numbers like 1.234,5 or 0.25 prove for their column, if they agree on one."""
    proven = {_proven_mark(_digits(value)) for value in values if isinstance(value, str)} - {None}
    return proven.pop() if len(proven) == 1 else None


def parse_number(value: object, mark: str | None = ".") -> float | None:
    """None for an empty cell, never zero. `mark` decides 1.234 and 1,234; 5% gives 0.05."""
    if is_missing(value):
        return None
    if isinstance(value, int | float):
        if abs(value) > sys.float_info.max:
            raise ValueError("is too large a number")
        return float(value)
    if isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value):
        return float(value)
    text = unicodedata.normalize("NFKC", str(value)).strip().replace("−", "-").replace("–", "-")
    digits = _digits(text)
    mark = _proven_mark(digits) or mark
    if mark is None and re.fullmatch(r"\d+[.,]\d{3}", digits):
        raise AmbiguousError("could be thousands or a decimal; remove the separator or add a digit")
    point, group = (",", ".") if mark == "," else (".", ",")
    whole = rf"(\d*|\d{{1,3}}([{group}]\d{{2,3}})*[{group}]\d{{3}})"
    if not re.fullmatch(rf"(?=.?\d){whole}([{point}]\d*)?([eE]-?\d\d?)?", digits):
        raise ValueError("is not a number")
    number = float(digits.replace(group, "").replace(point, "."))
    negative = re.match(r"\D*[-(]", text) or text.endswith("-")
    return (-number if negative else number) / (100 if "%" in text else 1)


def _digits(text: str) -> str:
    return _DECORATION.sub("", text.strip().strip("-−–")).strip("-−–")


def _proven_mark(digits: str) -> str | None:
    if not re.fullmatch(r"[\d.,]+([eE]-?\d+)?", digits):
        return None
    marks = re.findall(r"[.,]", digits)
    if len(marks) > 1 and len(set(marks)) == 1:
        grouped = re.fullmatch(r"\d{1,3}([.,]\d{2,3})*[.,]\d{3}", digits)
        return {".": ",", ",": "."}[marks[0]] if grouped else None
    if not marks or re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        return None
    return str(marks[-1])
