"""A replay takes the path that the run took, whatever the clock or the settings say now."""

import asyncio

import pytest
from pydantic import BaseModel

from engine.runtime import lifecycle
from engine.runtime.errors import OddsmithError, OutOfTimeError
from engine.runtime.executor import execute
from engine.runtime.request import Request
from engine.runtime.settings import load_settings
from engine.runtime.workflow import Stage, Workflow
from storage import stages

REQUEST = Request(question="Will it repeat?")


class Seen(BaseModel):
    outcomes: list[str]


@pytest.fixture
def twice(db):
    """What a one-stage workflow sees when it runs with `settings`, and when it is replayed."""

    async def run_and_replay(function, **settings):
        workflow = Workflow("toy", Request, [Stage(function)])
        chosen = load_settings({"model": "openai/unused", **settings})
        run, seen = lifecycle.create(db, workflow, REQUEST, chosen).id, []
        for replay in (False, True):
            stages.reset(db, run, function.__name__)
            now = load_settings() if replay else chosen
            async with lifecycle.opened(db, run, REQUEST, now, replay=replay) as opened:
                await execute(opened, workflow)
            seen.append(stages.output(db, run, function.__name__, Seen).outcomes)
        return seen

    return run_and_replay


async def outcome(run, produce):
    try:
        return await run.journal("fetch", "a page", str, produce)
    except OutOfTimeError:
        return "late"
    except OddsmithError as error:
        return str(error)


async def test_a_step_that_failed_once_fails_for_every_lane_and_in_the_replay(twice):
    answers = [OddsmithError("It was down."), "The page."]

    async def flaky():
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    async def lanes(run) -> Seen:
        return Seen(outcomes=[await outcome(run, flaky), await outcome(run, flaky)])

    assert await twice(lanes) == [["It was down."] * 2] * 2


async def test_a_step_that_ran_out_of_time_does_so_in_the_replay(twice):
    async def slow(run) -> Seen:
        return Seen(outcomes=[await outcome(run, lambda: asyncio.sleep(60))])

    assert await twice(slow, minutes=0.001) == [["late"]] * 2


async def test_a_stage_is_replayed_with_the_settings_that_it_ran_with(twice, monkeypatch):
    async def steered(run) -> Seen:
        monkeypatch.setenv("ODDSMITH_ENSEMBLE", "openai/a,openai/b")
        return Seen(outcomes=[*run.settings.forecasters(), str(run.settings.web)])

    assert await twice(steered, web=True) == [["openai/unused", "True"]] * 2
