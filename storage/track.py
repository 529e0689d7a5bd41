"""What the track record reads across all runs, without the text that it does not need."""

from pydantic import BaseModel

from storage.database import Database
from storage.records.forecast import Anchor, Forecast, Outcome, Trail


class SampleNumbers(BaseModel):
    model: str
    probability: float
    shares: list[float] = []


class TrailNumbers(BaseModel):
    """A `Trail` less its reasons and quotes, which are most of it."""

    samples: list[SampleNumbers]
    pooled: float
    anchor: Anchor | None = None


def forecasts_starting_with(db: Database, prefix: str) -> list[tuple[str, Forecast]]:
    """Oldest first, each with its run's id."""
    rows = db.rows(
        "SELECT run, data FROM records WHERE kind = ? AND current AND instr(id, ?) = 1"
        " ORDER BY seq",
        [Forecast.kind, prefix],
    )
    return [(run, Forecast.model_validate_json(data)) for run, data in rows]


def forecasts(db: Database, *, resolved: bool) -> list[tuple[str, Forecast]]:
    """Those with an outcome, less their quotes and signposts, or those with none."""
    rows = db.rows(
        "SELECT run, iif(?1, json_remove(data, '$.contrary_citations', '$.signposts'), data)"
        " FROM records WHERE kind = ?2 AND current"
        " AND (id IN (SELECT id FROM records WHERE kind = ?3)) = ?1 ORDER BY seq",
        [resolved, Forecast.kind, Outcome.kind],
    )
    return [(run, Forecast.model_validate_json(data)) for run, data in rows]


def main_forecasts(db: Database) -> dict[str, str]:
    """The id of each run's first forecast."""
    rows = db.rows(
        "SELECT run, id, min(seq) FROM records WHERE kind = ? AND current GROUP BY run",
        [Forecast.kind],
    )
    return {run: key for run, key, _ in rows}


def resolved_trails(db: Database) -> dict[tuple[str, str], TrailNumbers]:
    """By run and id, of the forecasts that have an outcome."""
    rows = db.rows(
        "SELECT run, id, json_set(data, '$.samples', json((SELECT"
        " json_group_array(json_remove(value, '$.citations', '$.reason'))"
        " FROM json_each(data, '$.samples')))) FROM records"
        " WHERE kind = ? AND current AND id IN (SELECT id FROM records WHERE kind = ?)",
        [Trail.kind, Outcome.kind],
    )
    return {(run, key): TrailNumbers.model_validate_json(data) for run, key, data in rows}
