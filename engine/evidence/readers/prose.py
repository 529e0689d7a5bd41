"""Files that hold one document: text, Markdown, Word, PDF and HTML."""

import datetime as dt
import html
import io
import re
import subprocess
import zipfile
import zlib
from contextlib import suppress

from engine.evidence.cells import parse_date
from engine.evidence.outside import iso_date
from engine.evidence.readers.decoding import check_archive, decode
from engine.evidence.readers.document import from_page, make_document
from engine.evidence.readers.pdf import read_pdf
from engine.evidence.web.extract import extract_page
from engine.runtime.errors import InputError
from storage.documents import Document

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(\s*\w[\w -]*[:=].*?)\n\1[ \t]*(\n|\Z)", re.S)
_FIELD = re.compile(r"^(\w+)[ \t]*[:=](.*)", re.M)
_DATE_LINE = re.compile(r"\W*(?:date|dated|published|datum|fecha|日期)\W*[:：]\W*(.+?)\W*", re.I)
_BARE_DATE = re.compile(
    r"\W*((?:\w+,? )?(?:\w+\.? ){2}\d{4}|(?:\w+,? )?\w+\.? \d\d?(?:st|nd|rd|th)?, \d{4}"
    r"|\d{4}\D\d\d?\D\d\d?日?|\d\d?([-/.])\d\d?\2\d{4})\W*"
)
_TABLE_RULE = re.compile(r"^[-+=| ]{9,}$", re.M)
_REVISED = ("updated", "modified", "lastmod", "last_modified")
_OPENING_LINES = 8
MAX_WORD_XML = 50_000_000  # pandoc needs many times this in memory
MAX_TAGS = 500_000


def read_text(data: bytes, notes: list[str]) -> Document:
    text, fields = decode(data), {}
    if front := _FRONT_MATTER.match(text):
        fields = {key.lower(): _unquoted(value.strip()) for key, value in _FIELD.findall(front[2])}
        text = text[front.end() :]
    text = re.sub(r"<!--(?:(?!<!--).)*?-->", "", text, flags=re.S).strip()
    heading = re.match(r"# +(.+)\s*", text)
    if heading and heading.end() < len(text):
        text = text[heading.end() :]
    link = next(
        (fields[key] for key in ("url", "link", "source") if "://" in fields.get(key, "")), None
    )
    publisher = fields.get("publisher") or fields.get("source")
    return make_document(
        title=fields.get("title") or (heading[1] if heading else ""),
        text=text,
        date=_labelled_date(fields.get("date") or fields.get("published"), notes)
        or _opening_date(text, notes),
        revised=_labelled_date(next(filter(None, map(fields.get, _REVISED)), None), notes),
        url=link,
        publisher=None if publisher == link else publisher,
    )


def read_word(data: bytes, notes: list[str]) -> Document:
    import pypandoc

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_archive(archive, MAX_WORD_XML)
            has_core = "docProps/core.xml" in archive.namelist()
            core = archive.read("docProps/core.xml").decode(errors="replace") if has_core else ""
        command = [pypandoc.get_pandoc_path(), "--sandbox", "-fdocx", "-tplain", "--wrap=none"]
        plain = subprocess.run(command, input=data, capture_output=True, check=True, timeout=300)
    except subprocess.TimeoutExpired as error:
        raise InputError("the Word file takes too long to read; save it as PDF") from error
    except (zipfile.BadZipFile, zlib.error, subprocess.CalledProcessError) as error:
        raise InputError("the Word file is damaged or needs a password") from error
    text = re.sub(r" {3,}", "  ", _TABLE_RULE.sub("", plain.stdout.decode()))
    title = re.search(r"<dc:title>([^<]+)", core)
    saved = re.search(r"<dcterms:modified[^>]*>(\d{4}-\d\d-\d\d)", core)
    return make_document(
        title=html.unescape(title[1]) if title else "",
        text=text,
        date=_opening_date(text, notes),
        revised=iso_date(saved[1]) if saved else None,
    )


def read_pdf_document(data: bytes, notes: list[str]) -> Document:
    pdf = read_pdf(data)
    if not any(pdf.pages):
        raise InputError("the PDF has no text, only scanned images; run OCR on it first")
    if blank := pdf.pages.count(""):
        notes.append(f"pages without text, perhaps scanned: {blank:,} of {len(pdf.pages):,}")
    return make_document(
        title=pdf.title,
        text="\f".join(pdf.pages) + "\f",
        date=_opening_date(pdf.pages[0], notes),
        revised=pdf.created,
    )


def read_html(data: bytes, notes: list[str]) -> Document:
    if data.count(b"<") > MAX_TAGS:
        raise InputError(f"it has over {MAX_TAGS:,} tags; split it, or save it as text")
    page = extract_page(data, "")
    page.date = page.date or _opening_date(page.text, notes)
    return from_page(page)


def _unquoted(value: str) -> str:
    return value[1:-1] if value[:1] == value[-1:] in ("'", '"') else value


def _opening_date(text: str, notes: list[str]) -> dt.date | None:
    """A date that stands on its own line near the top. One inside a sentence may be any day."""
    lines = [line for line in text[:2000].split("\n") if line.strip()][:_OPENING_LINES]
    lines = [line for line in lines if len(line) < 60]
    for line in lines:
        if labelled := _DATE_LINE.fullmatch(line):
            return _labelled_date(labelled[1], notes)
    dates = set()
    for line in lines:
        if bare := _BARE_DATE.fullmatch(line):
            with suppress(ValueError):
                dates.add(parse_date(bare[1]))
    return dates.pop() if len(dates) == 1 else None  # several make a diary or a calendar


def _labelled_date(written: str | None, notes: list[str]) -> dt.date | None:
    try:
        return parse_date(written)
    except ValueError as error:
        notes.append(f"its date {written!r:.40} {error}")
        return None
