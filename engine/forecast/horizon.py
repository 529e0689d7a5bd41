"""The date by which a question is decided, read from its English or Chinese wording."""

import datetime as dt
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dateutil.relativedelta import relativedelta

from engine.forecast.date_words import MONTHS, in_plain_english
from engine.forecast.request import ForecastRequest
from engine.runtime.errors import InputError

_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": 4, "final": 4}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12, "decade": 120}
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
_SEASON_ENDS = {"early": 4, "mid": 6, "middle": 6, "spring": 5, "summer": 8, "autumn": 11}
_SEASON_ENDS |= {"fall": 11, "start": 1, "beginning": 1}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
# A year, unless it is a price, a level or part of a longer figure.
_YEAR = (
    r"(?<![$€£¥\d])(?<!\d[.,])(?P<year>(?:19|20|21)\d\d|(?:this|next) year)"
    r"(?![\d%]|[.,]\d|\s*(?:points|dollars|euros|units|people|tonnes|tons|usd|点|元|美元|万|亿))"
)
_THEN_YEAR = rf"(?:,? (?:of |in )?{_YEAR})?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?(?![\d%]|\.\d)"
_COUNT = r"(?P<count>\d{1,4}(?:\.\d)?)"
_UNIT = r"(?P<unit>day|week|fortnight|month|quarter|year|decade)s?\b"

_DEADLINE = re.compile(
    r"(?:\b(?:by|before|until|till|through|within|no later than|prior to|in the next)|到|截至)"
    r"(?: ?(?:the|its|their|end|close|of|late|year-end|in))*[ -]*$"
)
_DEADLINE_AFTER = re.compile(r" ?[底末]?[之以]?[前内]")
_BEFORE = re.compile(r"\b(?<!or )(?:before|prior to) (the )?$")
_FROM_AN_EVENT = re.compile(r" (?:of|after|before|from) (?!now|today)")  # "100 days of the vote"
_TIME_WORD = re.compile(
    r"\b(?:in|on|at|at its|at their|for|during|of|and|or|to|over)(?: the| late)? $"
)
_BACKGROUND = re.compile(
    r"(?:\b(?:since|after|from|following|than|versus|vs\.?|last|past|previous|first time in"
    r"|compared (?:to|with)|(?<!at )(?:its|their))(?: the| in| of)* |(?:自|自从|过去|比|相比) ?)$"
)
_ASIDE = re.compile(r"\b(?:after|following|given)\b[^,.?]*$")
# The words that ask, up to any that look back.
_ASKING = re.compile(
    r"\bwill\b.*?(?=$|[,?]| (?:as|like|than|given|was|were|did|had"
    r"|seen|set|born|built|founded|signed|levels?|peak) )"
    r"|in [^,。]{4,16}前[^,。]*[会否]"
)
FARTHEST_BARE_YEAR = 30  # years ahead; "reach 2100" names a level
_DAY_LONG = dt.timedelta(days=1)
_Parts = dict[str, str]
_Span = tuple[dt.date, dt.date]


@dataclass(frozen=True)
class _Mention:
    day: dt.date
    deadline: bool  # "by", "before", "within"...
    timed: bool  # "in", "on"...
    lasting: bool  # "for 3 months" says how long, more than when


def horizon_of(request: ForecastRequest) -> dt.date | None:
    """The stated horizon, else the one in the question. None when only a model could tell."""
    horizon = request.horizon or read_horizon(request.question, request.as_of)
    if horizon is not None and horizon <= request.as_of:
        raise InputError(
            f"The horizon, {horizon}, is not after the as-of date, {request.as_of}. "
            "Give a later --horizon or an earlier --as-of."
        )
    return horizon


def read_horizon(question: str, as_of: dt.date) -> dt.date | None:
    """A past date is returned only when it is the deadline of the sentence that asks."""
    text = in_plain_english(question)
    found = list(_mentions(text, as_of))
    if future := [one for one in found if one.day > as_of]:
        return max(future, key=lambda one: (one.deadline, one.timed, not one.lasting, one.day)).day
    asking = _ASKING.search(text)
    passed = _mentions(asking[0], as_of) if asking else ()
    return max((one.day for one in passed if one.deadline or one.timed), default=None)


def _mentions(text: str, as_of: dt.date) -> Iterator[_Mention]:
    """Longer forms come first and claim their text, so "June 2027" is not also "2027"."""
    unread = text
    for pattern, reader in _FORMS:
        for match in pattern.finditer(unread):
            before, after = text[: match.start()][-40:], text[match.end() :]
            deadline = bool(_DEADLINE.search(before) or _DEADLINE_AFTER.match(after))
            timed = bool(_TIME_WORD.search(before))
            parts = {name: value for name, value in match.groupdict().items() if value}
            loose = not (deadline or timed)
            if loose and parts.keys() == {"month"}:
                continue  # "may" or "march" as a verb
            if loose and parts.keys() == {"count", "unit"} and after.strip(" ?."):
                continue  # "3 months running"
            unread = unread[: match.start()] + "#" * len(match[0]) + unread[match.end() :]
            if after.startswith(" ago") or (_BACKGROUND.search(before) and not deadline):
                continue
            if "count" in parts and "ahead" not in parts and _FROM_AN_EVENT.match(after):
                continue
            try:
                first, last = reader(parts, as_of)
            except (ValueError, OverflowError):  # 31 February, or a year past 9999
                continue
            if loose and last.year > as_of.year + FARTHEST_BARE_YEAR:
                continue
            timed = (timed or "unit" in parts) and not _ASIDE.search(before)
            if first - _DAY_LONG > as_of and _ends_before(before, parts):
                last = first - _DAY_LONG
            yield _Mention(last, deadline, timed, "count" in parts and before.endswith("for "))


def _ends_before(before: str, parts: _Parts) -> bool:
    """ "Before 2028" ends in 2027, but "before the 2028 election" runs into 2028."""
    found = _BEFORE.search(before)
    return bool(found and not (found[1] and parts.keys() <= {"year", "month"}))


def _named(parts: _Parts, as_of: dt.date) -> _Span:
    """A day, month, quarter, half or year. Without a year, it is the next one to end."""
    month, months = 12, 12
    if name := parts.get("month"):
        month, months = int(name) if name.isdigit() else MONTHS.index(name[:3]) + 1, 1
    elif part := parts.get("quarter") or parts.get("half"):
        months = 3 if "quarter" in parts else 6
        month = min(12, months * (_ORDINALS.get(part) or int(part[0])))
    elif "season" in parts:
        month, months = _SEASON_ENDS[parts["season"]], 1

    def span(year: int) -> _Span:
        if "day" in parts:
            return (dt.date(year, month, int(parts["day"])),) * 2
        return dt.date(year, month - months + 1, 1), dt.date(year, month, 1) + relativedelta(day=31)

    if year := parts.get("year"):
        return span(
            int(f"20{year}"[-4:]) if year.isdigit() else as_of.year + year.startswith("next")
        )
    return span(as_of.year + (span(as_of.year)[1] <= as_of))


def _slashed(parts: _Parts, as_of: dt.date) -> _Span:
    one, two = int(parts["one"]), int(parts["two"])
    if one != two and max(one, two) <= 12:
        raise ValueError("day and month could be either way round")
    return (dt.date(int(parts["year"]), min(one, two), max(one, two)),) * 2


def _duration(parts: _Parts, as_of: dt.date) -> _Span:
    number, unit = float(parts.get("count", 1)), parts["unit"]
    months, days = number * _MONTHS_IN.get(unit, 0), number * _DAYS_IN.get(unit, 0)
    return as_of, as_of + relativedelta(months=int(months), days=round(days + months % 1 * 30))


def _current(parts: _Parts, as_of: dt.date) -> _Span:
    """This or the next week, month, quarter, year or decade."""
    ahead, unit = 1 + (parts.get("which") == "next"), parts.get("unit", "year")
    if unit in _DAYS_IN:
        days = 7 * ahead - as_of.isoweekday() if unit == "week" else _DAYS_IN[unit] * (ahead - 1)
        last = as_of + dt.timedelta(days=days)
        return last - dt.timedelta(days=_DAYS_IN[unit] - 1), last
    months = _MONTHS_IN[unit]
    year, month = divmod(((as_of.year * 12 + as_of.month - 1) // months + ahead) * months, 12)
    following = dt.date(year, month + 1, 1)
    return following - relativedelta(months=months), following - _DAY_LONG


_FORMS: list[tuple[re.Pattern[str], Callable[[_Parts, dt.date], _Span]]] = [
    (re.compile(pattern, re.ASCII), reader)
    for pattern, reader in [
        (r"\b(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)\b", _named),
        (r"\b(?P<one>\d\d?)[-/.](?P<two>\d\d?)[-/.](?P<year>\d{4})\b", _slashed),
        (r"\b(?P<year>20\d\d)[-/](?P<month>0[1-9]|1[0-2])\b", _named),
        (r"\b20\d\d[-–/](?P<year>[1-9]\d)\b", _named),  # a season, such as 2027-28
        (rf"(?<![\d.])\b{_DAY} (?:of )?{_MONTH}{_THEN_YEAR}", _named),
        (rf"\b{_MONTH} (?:the )?(?:\d\d?[-–])?{_DAY}{_THEN_YEAR}", _named),
        (rf"\b{_MONTH}{_THEN_YEAR}", _named),
        (rf"{_YEAR}[ -]?(?:q(?P<quarter>[1-4])|h(?P<half>[12]))\b", _named),
        (rf"\b(?:q(?P<quarter>[1-4])|h(?P<half>[12]))\b{_THEN_YEAR}", _named),
        (rf"\b(?P<quarter>first|second|third|fourth|[1-4][snrt][tdh]) quarter{_THEN_YEAR}", _named),
        (rf"\b(?P<quarter>last|final) quarter of {_YEAR}", _named),
        (rf"\b(?P<half>first|second|1st|2nd) half (?:of )?{_YEAR}", _named),
        (rf"\b(?P<season>{'|'.join(_SEASON_ENDS)})(?: of)?[ -]{_YEAR}", _named),
        (rf"\b(?:next|coming|following) (?:\d+(?:[-–]| to | or ))?{_COUNT}[ -]{_UNIT}", _duration),
        (rf"\b{_COUNT} {_UNIT}(?= from (?:now|today))(?P<ahead> from)", _duration),
        (rf"\b{_COUNT} {_UNIT}", _duration),
        (rf"\bthe (?:next|coming) {_UNIT}", _duration),
        (rf"\b(?:(?P<which>this|next)|end of(?: the)?) {_UNIT}", _current),
        (r"\b(?P<unit>month|quarter|year)(?:'s)?[ -]end\b(?! \d{4})", _current),
        (_YEAR, _named),
    ]
]
