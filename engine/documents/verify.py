"""Checks a stored run with the outside switched off: every quote, then a replay."""

import json
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from engine.documents.publishing import stored_probabilities
from engine.documents.report import Report, check
from engine.runtime import lifecycle
from engine.runtime.executor import execute
from engine.runtime.portable import citations_in
from engine.runtime.settings import load_settings
from engine.runtime.workflow import Workflow
from storage import documents, portable, stages
from storage.database import Database
from storage.records import store
from storage.records.evidence import Source
from storage.records.forecast import Forecast, Scenario
from storage.runs import RunRow


class Verdict(BaseModel):
    run: str
    quotes_checked: int = 0
    replayed: bool = False
    faults: list[str] = []
    unchecked: list[str] = []


async def verify(db: Database, row: RunRow, workflow: Workflow) -> Verdict:
    """The replay overwrites the run, so `db` must be a copy."""
    verdict = Verdict(run=row.id)
    rows = portable.read_run(db, row.id)
    stored = [record["data"] for record in rows["records"]]
    stored += [stage["output"] for stage in rows["stages"] if stage["name"] == "report"]
    _check_quotes(db, verdict, [json.loads(text) for text in stored if text])
    report = stages.output(db, row.id, "report", Report)
    if report is None:
        verdict.unchecked.append("The replay: the run has no report to compare it with.")
        return verdict
    verdict.faults += check(report, stored_probabilities(db, row.id))
    if rows["journal"]:
        await _replay(db, row, workflow, verdict)
    else:
        verdict.unchecked.append(
            "The replay: its journal holds private text, and needs --include-private at export."
        )
    return verdict


def _check_quotes(db: Database, verdict: Verdict, stored: list[Any]) -> None:
    quotes = list(dict.fromkeys(citations_in(stored)))
    sources = {source.id: source for source in store.load(db, verdict.run, Source)}
    texts = documents.get(db, {quote.source for quote in quotes})
    for source_id in sorted({quote.source for quote in quotes}):
        own = [quote for quote in quotes if quote.source == source_id]
        source, document = sources.get(source_id), texts.get(source_id)
        title = source.title if source else source_id
        if document is None and source and source.private:
            verdict.unchecked.append(f"The private source “{title}”, quoted {len(own)}×.")
        elif document is None:
            verdict.faults.append(f"The text of “{title}” is missing.")
        elif replace(document).id != source_id:  # a copy works its id out afresh
            verdict.faults.append(f"The stored text of “{title}” has been altered.")
        else:
            verdict.quotes_checked += len(own)
            verdict.faults += [
                f"“{quote.text[:80]}” is not in “{title}”."
                for quote in own
                if document.text[quote.start : quote.end] != quote.text
            ]


async def _replay(db: Database, row: RunRow, workflow: Workflow, verdict: Verdict) -> None:
    published = _findings(db, row.id)
    for stage in workflow.stages:
        stages.reset(db, row.id, stage.name)
    request = workflow.request.model_validate(row.request)
    settings = load_settings(row.settings)
    async with lifecycle.opened(db, row.id, request, settings, replay=True) as run:
        ending = await execute(run, workflow)
    verdict.replayed = True
    if ending.exit_code:
        verdict.faults.append(f"The replay {ending.status}: {ending.reason}")
        return
    replayed = _findings(db, row.id)
    verdict.faults += [
        f"The replay gives different {part}."
        for part in published
        if published[part] != replayed[part]
    ]


def _findings(db: Database, run: str) -> dict[str, Any]:
    """What must come out the same. The appendix holds costs, which a replay does not have."""
    report = stages.output(db, run, "report", Report)
    return {
        "forecasts": {
            f.id: (f.statement, round(f.probability, 6)) for f in store.load(db, run, Forecast)
        },
        "scenarios": {s.name: round(s.probability, 6) for s in store.load(db, run, Scenario)},
        "report text": report and [s for s in report.sections if s.part != "appendix"],
    }
