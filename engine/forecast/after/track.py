"""The track record: what is due, and how each forecaster has scored on what has resolved."""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from pydantic import BaseModel

from engine.documents.charts import Bin, Calibration
from engine.forecast.after.outcomes import VOID, outcomes
from engine.forecast.example import is_example
from engine.forecast.odds.calibration import Bins
from engine.forecast.odds.pooling import SUREST, pool, pool_shares
from engine.forecast.odds.recalibration import proven_slope
from storage import runs, track
from storage.database import Database
from storage.records import store
from storage.records.forecast import Forecast, Outcome, OwnView
from storage.runs import RunRow
from storage.track import TrailNumbers

US, MARKET, USER = "Oddsmith", "Market", "You"
BINS = 5
Shares = list[float]  # over a question's outcomes; yes comes before no


class Pending(BaseModel):
    run: str
    forecast: Forecast


class Score(BaseModel):
    """Means over questions. Lower is better for both."""

    name: str
    questions: int
    brier: float
    log: float
    our_brier: float  # on the same questions, which is the fair comparison


class TrackRecord(BaseModel):
    due: list[Pending]
    open: list[Pending]
    resolved: int
    voided: int
    backdated: int  # of the resolved, those forecast with an as-of date in the past
    scores: list[Score]
    calibration: Calibration
    ranges: int  # resolved "how much" and "when" questions
    ranges_hit: int  # those whose answer fell within our 80% range


@dataclass
class _Question:
    """One resolved forecast id, over all the runs that hold it."""

    outcome: Outcome
    states: list[tuple[RunRow, Forecast, TrailNumbers]] = field(default_factory=list)  # in order
    views: list[OwnView] = field(default_factory=list)


def _scored_runs(db: Database) -> dict[str, RunRow]:
    """Forks are what-ifs, and the saved example is not the user's."""
    return {r.id: r for r in runs.recent(db) if not (is_example(r) or r.request.get("forks"))}


def _in_order(row: RunRow) -> tuple[str, float]:
    return row.request["as_of"], row.created_at


def _pending(db: Database, rows: Mapping[str, RunRow]) -> list[Pending]:
    """Each as its latest run has it, the soonest first."""
    held = [pair for pair in track.forecasts(db, resolved=False) if pair[0] in rows]
    held.sort(key=lambda pair: _in_order(rows[pair[0]]))
    latest = {forecast.id: Pending(run=run, forecast=forecast) for run, forecast in held}
    return sorted(latest.values(), key=lambda one: one.forecast.resolves_on)


def _questions(db: Database, rows: Mapping[str, RunRow]) -> list[_Question]:
    """A forecast made once its outcome was recorded is no forecast."""
    trails, known = track.resolved_trails(db), outcomes(db)
    questions: dict[str, _Question] = {}
    for run, forecast in track.forecasts(db, resolved=True):
        outcome, trail = known[forecast.id], trails.get((run, forecast.id))
        if trail and run in rows and rows[run].created_at <= outcome.recorded_at:
            question = questions.setdefault(forecast.id, _Question(outcome))
            question.states.append((rows[run], forecast, trail))
    mains = track.main_forecasts(db)
    for run, view in store.across_runs(db, OwnView):
        if (key := view.forecast or mains.get(run)) in questions:
            questions[key].views.append(view)
    for question in questions.values():
        kind = question.states[-1][1].answer_type  # another run may have read it as another kind
        question.states = [state for state in question.states if state[1].answer_type == kind]
        question.states.sort(key=lambda state: _in_order(state[0]))
    return list(questions.values())


def _entries(question: _Question, names: list[str]) -> Iterator[tuple[str, dt.date, Shares]]:
    """Who said what, and when. `names` are the options of a "who" question."""
    for row, forecast, trail in question.states:
        if [option.name for option in forecast.options] != names:
            continue
        date = dt.date.fromisoformat(row.request["as_of"])
        yield (
            US,
            date,
            [one.probability for one in forecast.options] or _yes_no(forecast.probability),
        )
        for model in dict.fromkeys(sample.model for sample in trail.samples):
            own = [sample for sample in trail.samples if sample.model == model]
            chance = pool([sample.probability for sample in own])
            yield (
                model,
                date,
                pool_shares([one.shares for one in own]) if names else _yes_no(chance),
            )
        if trail.anchor:
            yield MARKET, date, _yes_no(trail.anchor.probability)
    for view in [] if names else question.views:
        yield USER, view.date, _yes_no(view.probability)


def _yes_no(probability: float) -> Shares:
    return [probability, 1 - probability]


def time_weights(dates: Sequence[dt.date], end: dt.date) -> list[float]:
    """Each forecast's share of the days from the first to `end`. If none came before, the first."""
    ends = [*dates[1:], end]
    days = [max(0, (min(to, end) - since).days) for since, to in zip(dates, ends, strict=True)]
    return [one / sum(days) for one in days] if any(days) else [1.0] + [0.0] * (len(dates) - 1)


@dataclass(frozen=True)
class _Marks:
    brier: float
    log: float
    predicted: float  # of yes, or of the leading option
    came_true: bool


def _marks(question: _Question) -> dict[str, _Marks]:
    forecast, outcome = question.states[-1][1], question.outcome
    names = [option.name for option in forecast.options]
    if outcome.answer not in (answers := names or ["yes", "no"]):
        return {}
    truth, marks = answers.index(outcome.answer), {}
    said: dict[str, list[tuple[dt.date, Shares]]] = defaultdict(list)
    for name, date, shares in sorted(_entries(question, names), key=lambda entry: entry[1]):
        said[name].append((date, shares))
    for name, entries in said.items():
        dates, given = zip(*entries, strict=True)
        weights = time_weights(dates, min(outcome.date, forecast.resolves_on))
        means = [fmean(column, weights) for column in zip(*given, strict=True)]
        headline = means.index(max(means)) if names else 0
        # Halved, so that for two outcomes it is the usual Brier score.
        errors = [sum((p - (at == truth)) ** 2 for at, p in enumerate(one)) / 2 for one in given]
        surprises = [-math.log(max(1 - SUREST, one[truth])) for one in given]
        marks[name] = _Marks(
            fmean(errors, weights), fmean(surprises, weights), means[headline], headline == truth
        )
    return marks


def _is_within(forecast: Forecast, answer: str) -> bool:
    is_date = forecast.answer_type == "when"
    value = dt.date.fromisoformat(answer).toordinal() if is_date else float(answer)
    return forecast.quantiles[0].value <= value <= forecast.quantiles[-1].value


def track_record(db: Database) -> TrackRecord:
    rows, today = _scored_runs(db), dt.date.today()
    pending, questions = _pending(db, rows), _questions(db, rows)
    resolved = [one for one in questions if one.outcome.answer != VOID]
    marks = list(map(_marks, resolved))
    names = dict.fromkeys(name for one in marks for name in one)
    ranges = [
        _is_within(question.states[0][1], question.outcome.answer)
        for question in resolved
        if question.states[0][1].quantiles
    ]
    return TrackRecord(
        due=[one for one in pending if one.forecast.resolves_on <= today],
        open=[one for one in pending if one.forecast.resolves_on > today],
        resolved=len(resolved),
        voided=len(questions) - len(resolved),
        backdated=sum(question.states[0][0].request["historical"] for question in resolved),
        scores=[_score(name, [one for one in marks if name in one]) for name in names],
        calibration=Calibration(
            title="Calibration", bins=[one for n in (US, MARKET, USER) for one in _bins(n, marks)]
        ),
        ranges=len(ranges),
        ranges_hit=sum(ranges),
    )


def _score(name: str, marks: list[dict[str, _Marks]]) -> Score:
    return Score(
        name=name,
        questions=len(marks),
        brier=fmean(one[name].brier for one in marks),
        log=fmean(one[name].log for one in marks),
        our_brier=fmean(one[US].brier for one in marks),
    )


def _bins(name: str, marks: list[dict[str, _Marks]]) -> Iterator[Bin]:
    bins = Bins(BINS)
    for one in (each[name] for each in marks if name in each):
        bins.add(one.predicted, one.came_true)
    for predicted, observed, count in bins.filled():
        yield Bin(series=name, predicted=predicted, observed=observed, count=count)


def recalibration_slope(db: Database, models: Sequence[str]) -> float:
    """From these models' first live forecasts of resolved yes/no questions, oldest first."""
    resolved = [
        (question.outcome.date, trail.pooled, question.outcome.answer == "yes")
        for question in _questions(db, _scored_runs(db))
        for row, forecast, trail in question.states[:1]
        if question.outcome.answer != VOID
        and forecast.answer_type == "yes_no"
        and not row.request["historical"]
        and {sample.model for sample in trail.samples} == set(models)
    ]
    return proven_slope([one[1:] for one in sorted(resolved, key=lambda one: one[0])])
