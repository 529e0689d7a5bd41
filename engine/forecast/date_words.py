"""Rewords a question's dates and spans, in shorthand or in Chinese, as plain English ones."""

import math
import re
import unicodedata
from collections.abc import Callable

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_Step = tuple[str, str | Callable[[re.Match[str]], str]]

_SMALL = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split(), 1)}
_VALUES |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_NUMBER = "|".join([*_VALUES, "hundred"])
_UNIT = r"(?:hour|day|week|fortnight|month|quarter|year|decade)s?\b"
_MONTH = "|".join(MONTHS)
_SHORT_YEAR = r"([0-4]\d)\b(?![%.,]\d|%)"


def in_plain_english(question: str) -> str:
    text = unicodedata.normalize("NFKC", question).casefold().translate(_SIMPLIFIED)
    for steps, flags in ((_ENGLISH, re.ASCII), (_CHINESE, re.NOFLAG)):
        text = " ".join(text.split())
        for pattern, replacement in steps:
            text = re.sub(pattern, replacement, text, flags=flags)
    return " ".join(text.split())


def _figure(match: re.Match[str]) -> str:
    total = 0
    for word in re.findall(r"\w+", match[0]):
        total = max(1, total) * 100 if word == "hundred" else total + _VALUES.get(word, 0)
    return f"{total} "


_ENGLISH: list[_Step] = [
    (r"(?<=[\d ])yrs?\b", " years"),
    (r"\bhalf a year\b", "6 months"),
    (r"\b(?:a )?couple of ", "2 "),
    (rf"\b(?:(within|in|for|over) an? (?={_UNIT})|an? (?={_UNIT} from))", r"\1 1 "),  # not a rate
    (rf"\b(?:a )?(?:(?:{_NUMBER})[ -]|(?<=hundred )and ){{1,5}}(?={_UNIT}|and a half)", _figure),
    (rf"(\d) (?:({_UNIT}) and a half|and a half ({_UNIT}))", r"\1.5 \2\3"),
    (r"\b(\d),(\d{3} days)", r"\1\2"),
    (r"\b(within|in|next) (\d{1,4}) hours\b", lambda m: f"{m[1]} {math.ceil(int(m[2]) / 24)} days"),
    (r"(?<=by )tomorrow\b|\btomorrow(?= ?\?)", "in 1 day"),
    (r"\bthis time next year\b", "in 1 year"),
    (r"\beoy\b", "year-end"),
    (
        r"\bthe first (1[0-2]|[1-9]) months (?=of (?:\d{4}|next year|this year))",
        lambda m: f"{MONTHS[int(m[1]) - 1]} ",
    ),
    (rf"\b([1-4])([qh])['’]?{_SHORT_YEAR}", r"\2\1 20\3"),
    (r"\b([1-4])([qh]) ?(?=20\d\d|of )", r"\2\1 "),
    (rf"\b([qh][1-4]|(?:{_MONTH})[a-z]*|by|in|of) ?['’]{_SHORT_YEAR}", r"\1 20\2"),
    (rf"\b([qh][1-4]) {_SHORT_YEAR}(?=[?,.]|$)", r"\1 20\2"),
    # A fiscal quarter could be any of the calendar's, so only its year is read.
    (
        r"\b(?:[qh][1-4] (?:of )?)?(?:fy ?(?:20)?|fiscal (?:year )?20)(\d\d)\b(?: [qh][1-4])?",
        r"20\1",
    ),
    (rf"\b(\d\d?)-({_MONTH})-{_SHORT_YEAR}", r"\1 \2 20\3"),
    (rf"\b(?:(\d\d?)-?)?({_MONTH})-?(20\d\d)\b", r"\1 \2 \3"),
    (rf"\b(\d\d?/\d\d?)/{_SHORT_YEAR}", r"\1/20\2"),
    (r"(?<![\d/.-])(0?[1-9]|1[0-2])/(20\d\d)\b", lambda m: f"{MONTHS[int(m[1]) - 1]} {m[2]}"),
    (r"\b(20\d\d)[-–/](20\d\d)\b", r"\1 to \2"),
    (
        r"\b(?:(early|mid)[ -])?(20\d)0s\b",
        lambda m: m[2] + {"early": "3", "mid": "5"}.get(m[1], "9"),
    ),
]

_SIMPLIFIED = str.maketrans("來個內後週兩號過時財從", "来个内后周两号过时财从")
_DIGITS = "零一二三四五六七八九"
_ZH_NUMBER = f"[{_DIGITS}〇两十百]"
_ZH_UNITS = {"天": "day", "日": "day", "周": "week", "星期": "week", "月": "month"}
_ZH_UNITS |= {"季度": "quarter", "年": "year"}
_ZH_SEASONS = {"初": "early", "春": "spring", "夏": "summer", "秋": "autumn"}
_ZH_NEAR = {"本": "this", "这": "this", "下": "next"}
_ZH_YEAR = r"(?:(\d{4}|this year|next year) ?年? ?的?)?"
_ZH_WHOLE_YEAR = r"(\d{4}|this year|next year) ?财?年"
_ZH_COUNT = r"(?:\d+ ?[-到至~] ?)?(?<!\d)(\d{1,3}(?:\.5)?) ?个? ?(天|日|周|星期|月|季度|年)"


def _arabic(match: re.Match[str]) -> str:
    word = match[0].replace("〇", "零").replace("两", "二")
    if not set(word) & set("十百"):  # digit by digit, as a year is; two digits are a range
        return "".join(str(_DIGITS.find(one)) for one in (word[1:] if len(word) == 2 else word))
    total = digit = 0
    for one in word:
        if one in _DIGITS:
            digit = _DIGITS.find(one)
        else:
            total, digit = total + (digit or 1) * (10 if one == "十" else 100), 0
    return str(total + digit)


def _dated(part: str, year: str | None) -> str:
    return f" in {part} {year or ''} "


def _lasting(match: re.Match[str]) -> str:
    return f" in the next {match[1]} {_ZH_UNITS[match[2]]} "


_CHINESE: list[_Step] = [
    (rf"{_ZH_NUMBER}{{1,6}}(?= ?个?半? ?(?:[年月日号天周]|星期|季度|小时))", _arabic),
    (rf"{_ZH_NUMBER}{{1,3}}(?=[到至]\d)", _arabic),
    (r"(\d)(?:年半|个半(?=月))", lambda m: f"{m[1]}.5{'年' * ('年' in m[0])}"),
    (r"(?<![上下])半年", "6个月"),
    (r"半个月", "15天"),
    (r"(?<!\d)(\d{1,4})个?小时", lambda m: f"{math.ceil(int(m[1]) / 24)}天"),
    (r"明天", " in 1 day "),
    (r"[今本]年", " this year年"),
    (r"明年", " next year年"),
    (r"(?<![\d.])([2-4]\d)(?=年(?:[底末初]|\d+月))", r"20\1"),
    (r"(20\d)0年代", r"\g<1>9年"),
    (rf"(?:未来|今后|接下来)的? ?{_ZH_COUNT}", _lasting),
    (
        rf"{_ZH_YEAR}(?<![\d.])(1[0-2]|0?[1-9]) ?月(?: ?(\d\d?) ?[日号])?",
        lambda m: _dated(f"{m[3] or ''} {MONTHS[int(m[2]) - 1]}", m[1]),
    ),
    (rf"{_ZH_YEAR}第?([1-4]) ?季度", lambda m: _dated(f"q{m[2]}", m[1])),
    (rf"{_ZH_YEAR}([上下])半年", lambda m: _dated("h1" if m[2] == "上" else "h2", m[1])),
    (rf"{_ZH_COUNT}(?=[之以]?[内后])", _lasting),
    # 中 and 初 also begin other words, such as 中国 and 初创.
    (rf"{_ZH_WHOLE_YEAR} ?(?:年中|中(?![^\W期旬之以前会能是将的时]))", r" in mid \1 "),
    (
        rf"{_ZH_WHOLE_YEAR}年?(初(?![创中步级])|[春夏秋](?=[季天]))",
        lambda m: _dated(_ZH_SEASONS[m[2]], m[1]),
    ),
    (rf"{_ZH_WHOLE_YEAR} ?(?=q[1-4])", r" in \1 "),
    (rf"{_ZH_WHOLE_YEAR}(?:年?[底末])?", r" in \1 "),
    (r"年[底末内]", " in this year "),
    (
        r"(?<![日成资一])([本这下])个?(周(?![一二三四五六日期边])|月|季度)",
        lambda m: _dated(_ZH_NEAR[m[1]], _ZH_UNITS[m[2]]),
    ),
    (r"月底", " in this month "),
    (r"(自|自从|过去|比|到|截至) +in ", r"\1 "),
]
