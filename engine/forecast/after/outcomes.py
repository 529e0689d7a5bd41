"""Finding a forecast among all runs, and recording how it turned out."""

import datetime as dt
import re
import time

from engine.runtime.errors import InputError
from engine.runtime.settings import Settings
from storage import track
from storage.database import Database
from storage.records import store
from storage.records.forecast import Forecast, Outcome, Trail
from storage.records.markets import Market

BY_USER = "user"  # the stage that these records are filed under, which no resume clears
VOID = "void"
_YES_NO = dict.fromkeys(["yes", "y", "true", "1"], "yes")
_YES_NO |= dict.fromkeys(["no", "n", "false", "0"], "no")


def find_forecast(db: Database, reference: str) -> tuple[Forecast, list[str]]:
    """The latest state of the forecast with this id or unique prefix, and the runs that hold it."""
    prefix = reference.strip().lower()
    held = track.forecasts_starting_with(db, prefix) if prefix else []
    ids = list(dict.fromkeys(forecast.id for _, forecast in held))
    if not ids:
        raise InputError(f"No forecast matches {reference!r}. See `oddsmith record --open`.")
    if len(ids) > 1:
        raise InputError(
            f"{reference!r} matches several forecasts ({', '.join(ids[:5])}). Give more of the id."
        )
    return held[-1][1], [run for run, _ in held]


def outcomes(db: Database) -> dict[str, Outcome]:
    """By forecast id. A later entry corrects an earlier one."""
    recorded = sorted(store.across_runs(db, Outcome), key=lambda pair: pair[1].recorded_at)
    return {outcome.id: outcome for _, outcome in recorded}


def resolve(
    db: Database, reference: str, answer: str, on: dt.date | None = None, *, by_market: bool = False
) -> tuple[Forecast, Outcome]:
    """`on` is when the answer became known: by default today, or the deadline if that is past."""
    forecast, holders = find_forecast(db, reference)
    outcome = Outcome(
        id=forecast.id,
        answer=read_answer(forecast, answer.strip()),
        date=on or min(dt.date.today(), forecast.resolves_on),
        recorded_at=time.time(),
        by_market=by_market,
    )
    with db.write():
        for run in holders:
            store.save(db, run, BY_USER, [outcome])
    return forecast, outcome


async def resolve_from_market(
    db: Database, settings: Settings, reference: str
) -> tuple[Forecast, Outcome]:
    from engine.evidence.markets.find import resolution

    forecast, holders = find_forecast(db, reference)
    trail = store.get(db, holders[-1], Trail, forecast.id)
    market = trail and trail.anchor and store.get(db, holders[-1], Market, trail.anchor.market)
    if not market:
        raise InputError(f"No market anchors forecast {forecast.id}. Give the answer yourself.")
    answer = await resolution(settings, market)
    if answer == "unresolved":
        raise InputError(f"{market.venue.title()} has not resolved it yet. Try again later.")
    return resolve(db, forecast.id, VOID if answer == "split" else answer, by_market=True)


def read_answer(forecast: Forecast, answer: str) -> str:
    from engine.evidence.cells import parse_date, parse_number

    said, kind = answer.casefold(), forecast.answer_type
    if said == VOID:
        return VOID
    if kind == "yes_no" and said in _YES_NO:
        return _YES_NO[said]
    names = [option.name for option in forecast.options]
    word = re.compile(rf"(?<![a-z]){re.escape(said)}(?![a-z])")  # "no" does not mean Norway
    matches = [name for name in names if said == name.casefold()]
    if said and len(matches := matches or [n for n in names if word.search(n.casefold())]) == 1:
        return matches[0]
    try:
        if kind == "when" and (date := parse_date(answer)):
            return str(date)
        if kind == "how_much" and (number := parse_number(answer.rstrip("% "))) is not None:
            return str(number)
    except ValueError:
        pass
    if kind == "how_much":
        unit = f" ({forecast.unit})" * bool(forecast.unit)
        raise InputError(f"{answer!r} does not answer this forecast. Give a number{unit} or void.")
    if kind == "when":
        raise InputError(f"{answer!r} does not answer this forecast. Give a date or void.")
    choices = ", ".join(names or ["yes", "no"])
    raise InputError(f"{answer!r} does not answer this forecast. Give {choices} or void.")
