"""From an address to a `Page`, directly or through a reading service."""

from contextlib import aclosing
from urllib.parse import unquote, urlsplit

from engine.evidence.outside import iso_date, short_line, visible
from engine.evidence.readers.decoding import decode
from engine.evidence.readers.pdf import read_pdf
from engine.evidence.web.client import Api, Service
from engine.evidence.web.extract import Page, extract_page, site_name
from engine.evidence.web.http import Reply, WebError
from engine.evidence.web.providers.firecrawl import FIRECRAWL
from engine.runtime.errors import InputError
from engine.runtime.settings import Settings

JINA = Service("jina", "https://r.jina.ai", interval=0.15, key_variable="JINA_API_KEY")
MAX_HTML_BYTES = 5_000_000
MAX_TAGS = 100_000  # extraction takes time by the tag


async def download_url(settings: Settings, url: str) -> Reply:
    """The bytes at an address that the user typed, whatever their format.

    Typing it allows its host; where it redirects is still checked. Raises `InputError`.
    """
    from engine.evidence.web.download import Downloader
    from engine.evidence.web.guard import parse_address

    try:
        typed = parse_address(url)
        allowed = [*settings.allow_hosts, f"{typed.raw_host}:{typed.port}"]
        async with aclosing(Downloader(allowed)) as downloader:
            return await downloader.get(url, as_robot=False)
    except WebError as error:
        raise InputError(str(error)) from error


def parse_reply(reply: Reply) -> Page:
    """Slow for a large page, so call it in a thread. Raises `WebError` or `InputError`."""
    url, media_type = reply.url, reply.media_type
    if b"%PDF-" in reply.data[:1024]:
        pdf = read_pdf(reply.data)
        page = plain_page(url, pdf.title, "\f".join(pdf.pages), pdf.created)
    elif len(reply.data) > MAX_HTML_BYTES:
        raise WebError(f"larger than {MAX_HTML_BYTES // 10**6} MB")
    elif media_type in ("text/html", "application/xhtml+xml", ""):
        if reply.data.count(b"<") > MAX_TAGS:
            raise WebError(f"more than {MAX_TAGS:,} tags")
        page = extract_page(reply.data, url)
    elif media_type in ("text/plain", "text/markdown"):
        page = plain_page(url, "", decode(reply.data))
    else:
        raise WebError(f"not a page or PDF, but {media_type}")
    if not page.text.strip():
        raise WebError("it has no text; it may be a scan, or need JavaScript")
    page.title = page.title or _file_name(url)
    return page


def _file_name(url: str) -> str:
    return short_line(unquote(urlsplit(url).path.rpartition("/")[2]) or url)


def plain_page(url: str, title: str | None, text: str, date: object = None) -> Page:
    return Page(
        url=url,
        title=short_line(title) or _file_name(url),
        text=visible(text),
        date=iso_date(date),
        publisher=site_name(url),
    )


async def _read_with_jina(api: Api, url: str) -> Page:
    data = (await api.post("/", {"url": url}))["data"]
    if "error" in data.get("warning", "").lower():  # the target's failure arrives as a 200
        raise WebError(data["warning"], 404)
    return plain_page(url, data.get("title"), data["content"], data.get("publishedTime"))


async def _read_with_firecrawl(api: Api, url: str) -> Page:
    data = (await api.post("/v2/scrape", {"url": url, "formats": ["markdown"]}))["data"]
    about = data.get("metadata", {})
    if about.get("statusCode", 200) != 200:
        raise WebError(f"HTTP {about['statusCode']}", 404)
    page = plain_page(url, about.get("title"), data["markdown"], about.get("publishedTime"))
    page.updated = iso_date(about.get("modifiedTime"))
    return page


READERS = {"jina": (JINA, _read_with_jina), "firecrawl": (FIRECRAWL, _read_with_firecrawl)}
