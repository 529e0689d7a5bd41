"""The stages of an update: read only what is new, reconsider, and refresh the report."""

import datetime as dt
from pathlib import Path

from pydantic import BaseModel

from engine.documents.report import Report
from engine.evidence.claims import citations_of, extract_claims, new_claims
from engine.evidence.follow_up import Found
from engine.evidence.gather import gather
from engine.evidence.intake import account_for_files, intake
from engine.evidence.query import Query
from engine.forecast.after.stored import stored_outlook, stored_research
from engine.forecast.odds.anchoring import requoted
from engine.forecast.odds.outlook import Judgement, Outlook
from engine.forecast.odds.settling import settled, with_history
from engine.forecast.odds.sizes import SIZES
from engine.forecast.odds.stage import forecast_work, saved
from engine.forecast.report import body, changes
from engine.forecast.report.narrative import Narrative, wide_gaps
from engine.forecast.report.stage import publish
from engine.forecast.request import ForecastRequest, ForecastRun
from engine.forecast.research.findings import Research
from engine.forecast.revise.output import with_findings
from engine.forecast.revise.reconsidering import reconsider
from engine.forecast.revise.stage import has_private, news_work
from engine.runtime.workflow import Work
from storage.records import store
from storage.records.evidence import Source, SuppliedFile

MOST_SIGNPOSTS = 6  # searched for; the samples check them all
CANDIDATES = 4  # passages retrieved for each one read, since most are old
LATE_ARRIVAL = dt.timedelta(days=7)  # a page can reach a search engine well after its date


class Earlier(BaseModel):
    research: Research
    outlook: Outlook
    narrative: Narrative | None
    files: list[str]  # bare names


class News(Research):
    """All the evidence so far, so that the next update and `ask` read it like any research."""

    found: Found
    before: Outlook
    narrative: Narrative | None


async def research(run: ForecastRun) -> News:
    earlier = await _earlier(run)
    old = earlier.research
    if run.request.docs:
        await intake(run)
    run.save([old.frame, old.calendar, *old.sources, *old.actors, *old.markets, *old.series])
    found = await _news(run, earlier)
    merged = with_findings(old, found)
    run.save([*merged.sources, *merged.claims])
    await account_for_files(run, citations_of(merged.claims))
    if found.failed:
        run.degrade(f"The search for news failed ({'; '.join(found.failures[:1])}).")
    else:
        run.log(f"New claims since {earlier.outlook.as_of}: {len(found.claims)}")
    return News(**dict(merged), found=found, before=earlier.outlook, narrative=earlier.narrative)


async def _earlier(run: ForecastRun) -> Earlier:
    db, parent = run.db, run.request.updates or ""

    async def look_up() -> Earlier:
        return Earlier(
            research=stored_research(db, parent),
            outlook=stored_outlook(db, parent),
            narrative=store.get(db, parent, Narrative, "narrative"),
            files=[Path(file.path).name for file in store.load(db, parent, SuppliedFile)],
        )

    return await run.journal("earlier", None, Earlier, look_up)


async def _news(run: ForecastRun, earlier: Earlier) -> Found:
    request, old = run.request, earlier.research
    limit, is_public = SIZES[request.size].passages, not has_private(request, old)
    signposts = [
        signpost.text
        for forecast in earlier.outlook.forecasts
        for signpost in forecast.signposts
        if not signpost.seen and forecast.resolves_on >= request.as_of
    ]
    queries = [
        Query(text=request.question, web=True, kind="news"),
        *(Query(text=text, web=not request.context) for text in old.frame.sub_questions[:3]),
        *(Query(text=text, web=is_public, kind="news") for text in signposts[:MOST_SIGNPOSTS]),
    ]
    gathered = await gather(run, queries, limit=limit * CANDIDATES, exclude=old.sources, pages=3)

    def is_news(source: Source) -> bool:
        is_new_file = source.path and Path(source.path).name not in earlier.files
        is_recent = source.date is None or source.date > earlier.outlook.as_of - LATE_ARRIVAL
        return source.id not in request.without and bool(is_new_file or is_recent)

    passages = [passage for passage in gathered.passages if is_news(passage.source)][:limit]
    read = {source.id for source in old.sources} | {passage.source.id for passage in passages}
    for source in gathered.sources:
        if source.id not in read:
            store.remove(run.db, run.id, Source, source.id)
    focus = "\n".join([request.question, *signposts[:MOST_SIGNPOSTS]])
    claims = await extract_claims(run, passages, focus, per_passage=1.5, or_quote=False)
    return Found(
        claims=new_claims(old.claims, claims),
        passages=passages,
        failures=gathered.failures,
        failed=gathered.failed,
    )


async def forecast(run: ForecastRun, research: News) -> Outlook:
    outlook = await requoted(run, research.before)
    reasons: dict[str, list[Judgement]] = {}
    if research.found.claims:
        outlook, reasons = await reconsider(run, outlook, research, research.found.claims)
    outlook = outlook.model_copy(update={"as_of": run.request.as_of})
    outlook = with_history(settled(outlook, research.sources), "update", reasons)
    run.log(f"Updated: {saved(run, outlook)}", kind="answer")
    return outlook


async def report(run: ForecastRun, research: News, forecast: Outlook) -> Report:
    before = research.before
    gaps = [[one.id for one, _ in wide_gaps(outlook)] for outlook in (before, forecast)]
    rewrite = forecast.ballots != before.ballots or gaps[0] != gaps[1]
    changed = [changes.update(forecast, before, research.found)]
    extras = [changes.history(forecast), *body.background(research, forecast, None)]
    return await publish(
        run, research, forecast, changed, extras, research.narrative, rewrite=rewrite
    )


def research_work(request: ForecastRequest) -> list[Work]:
    return [] if request.size == "embedded" else news_work(request)[:1]


def reconsider_work(request: ForecastRequest) -> list[Work]:
    return (forecast_work if request.size == "embedded" else news_work)(request)[1:]
