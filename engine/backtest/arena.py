"""The clock. Each day, questions resolve, then others open, then every agent has its turn."""

import datetime as dt
from collections import deque
from collections.abc import Mapping, Sequence
from itertools import groupby

from engine.backtest.agents import roster
from engine.backtest.corpus import Corpus
from engine.backtest.question import OpenQuestion, Question
from engine.backtest.reading.log import Log
from engine.backtest.request import BacktestRun
from engine.backtest.schedule import Schedule
from engine.backtest.scores.keeper import Closed, Keeper
from engine.backtest.seat import Seat
from engine.runtime.context import together
from engine.runtime.errors import OutOfTimeError
from storage.records.backtest import Submissions

PLAY_SHARE = 0.6  # of --minutes, after which no further day begins


async def play_days(run: BacktestRun, schedule: Schedule, keeper: Keeper) -> dt.date:
    """Returns the last day that was played."""
    entrants, corpus = run.request.entrants, Corpus()
    if run.request.docs and any(map(roster.reads, entrants)):
        await corpus.open(run, schedule.days)
    seats = [Seat(run, entrant, corpus) for entrant in entrants]
    is_slow = any(entrant.kind not in roster.MODEL_FREE for entrant in entrants)
    to_open = deque(schedule.questions)
    to_resolve = deque(sorted(schedule.questions, key=lambda one: one.resolves))
    playing: dict[str, Question] = {}
    made: dict[str, Submissions] = {}
    through = None
    for day in schedule.days:
        if is_slow and not run.has_time(f"day {day}", PLAY_SHARE):
            run.degrade(f"The time ran out before {day}, so later days were not played.")
            break
        due = []
        while to_resolve and to_resolve[0].resolves <= day:
            due.append(playing.pop(to_resolve.popleft().id))
        resolved = await keeper.close(day, due, made.pop) if due else []
        while to_open and to_open[0].first_day <= day:
            opening = to_open.popleft()
            playing[opening.id], made[opening.id] = opening, Submissions()
        shown = {key: question.view(day) for key, question in playing.items()}
        count = await _turns(seats, day, shown, resolved, made)
        if is_slow and (count or due):
            run.log(f"{day}: {count} forecast, {len(due)} resolved, {len(playing)} open")
        through = day
    if through is None:
        raise OutOfTimeError("the time allowed ran out")
    if playing:
        await keeper.close(through, list(playing.values()), made.pop)
    return through


async def _turns(
    seats: Sequence[Seat],
    day: dt.date,
    shown: Mapping[str, OpenQuestion],
    resolved: Sequence[Closed],
    made: dict[str, Submissions],
) -> int:
    if not (shown or resolved):
        return 0
    turns = await together(seat.play(day, shown, resolved) for seat in seats)
    for seat, submitted in zip(seats, turns, strict=True):
        for key, outcomes in submitted.items():
            made[key].add(day, seat.name, outcomes)
    return sum(map(len, turns))


async def replay_log(schedule: Schedule, keeper: Keeper, log: Log) -> dt.date:
    through = schedule.days[-1]
    in_order = sorted(schedule.questions, key=lambda one: one.resolves)
    for day, due in groupby(in_order, key=lambda one: min(through, one.resolves)):
        await keeper.close(day, list(due), log.take)
    return through
