"""The embedded model's path, with a stand-in that favours whatever outcome it is told to."""

import datetime as dt
import json

import pytest

from engine.forecast.odds.settling import settled, with_history
from engine.forecast.odds.stage import forecast
from engine.forecast.report.stage import report
from engine.models.embedded.client import Choice, EmbeddedModel, Generation
from tests.forecast.odds.forecaster import findings, text_of
from tests.forecast.research.analyst import QUESTION, request


@pytest.fixture
def small(open_run, monkeypatch):
    async def start(self):
        pass

    async def generate(self, system, user, schema, **_):
        fields = schema["properties"]
        reply = {
            "statement": [*fields.get("statement", {}).get("enum", []), "", "", ""][2],
            "indicator": "unemployment",
            "names": ["Ana", "Ana"],
            "scenarios": [],
            "amounts": [1, 2, 3, 4, 5],
            "dates": [],
        }
        return Generation(json.dumps({name: reply[name] for name in fields}), 1, 0, 1, False)

    async def choose(self, system, user, options, rotate=True):
        work.options.append(list(options))
        rest = 0.27 / (len(options) - 1)
        return Choice([[0.73] + [rest] * (len(options) - 1)], 1, 0)

    for method in (start, generate, choose):
        monkeypatch.setattr(EmbeddedModel, method.__name__, method)

    async def work(question=QUESTION, kind="yes_no", fact=None):
        research = findings(kind)
        research.frame.statement = question
        research.claims[0].text = fact or research.claims[0].text
        run = await open_run(request(question=question, size="embedded"), model="local")
        outlook = await forecast(run, research)
        return outlook, await report(run, research, outlook, None, None, None, None)

    work.options = []
    return work


async def test_code_words_the_forecasts_and_rounds_them_coarsely(small):
    outlook, written = await small(fact="Island unemployment stood at 4.3 percent in January.")
    assert [(one.statement, one.probability) for one in outlook.forecasts] == [
        ("The Harbour Council will close the ferry by December 2030.", 0.75),
        ("The Harbour Council will close the ferry by 31 July 2030.", 0.5),
        ("Unemployment will be at least 4.3 percent on 31 December 2030.", 0.75),
    ]
    assert [one.probability for one in outlook.scenarios] == [0.5, 0.25, 0.25]
    assert small.options[0] == [
        "The Harbour Council will close the ferry.",
        "The Harbour Council will not close the ferry.",
    ]
    assert "weak" in written.notices[0] and "--model" in written.notices[0]
    assert "4.3 percent" in text_of(written, "Why")
    assert "by 31 July 2030, the chance falls to about 50%" in text_of(
        written, "What would change it"
    )


@pytest.mark.parametrize(
    "fact", ["Fares were 2 to 3 percent higher.", "Unemployment rose by 4 percent.", "Pay is 3%."]
)
async def test_a_change_a_range_or_a_misnamed_figure_is_no_forecast(small, fact):
    outlook, _ = await small(fact=fact)
    assert [one.threshold for one in outlook.forecasts] == [None] * 3


async def test_something_that_must_last_gets_no_earlier_date(small):
    outlook, _ = await small("Will the Harbour Council keep the ferry by December 2030?")
    assert [one.name for one in outlook.scenarios] == ["Yes", "No"]


async def test_who_and_how_much_finish(small):
    outlook, _ = await small("Who will run the ferry?", "who")
    assert [one.name for one in outlook.scenarios] == ["Ana", "Any other answer"]
    outlook, written = await small("How many ferries will sail?", "how_much")
    assert [one.probability for one in outlook.scenarios] == [0.25, 0.5, 0.25]
    assert "between 1 and 5" in text_of(written, "The answer")


async def test_the_chance_falls_as_the_deadline_nears(small):
    outlook, _ = await small(fact="Island unemployment stood at 4.3 percent in January.")
    chances = []
    for day in (dt.date(2030, 7, 31), dt.date(2030, 12, 1)):
        outlook = with_history(settled(outlook.model_copy(update={"as_of": day}), []), "update")
        chances.append([one.probability for one in outlook.forecasts])
    assert chances == [[0.45, 0.05, 0.75], [0.15, 0.05, 0.75]]
    assert outlook.history[-3].why == "Less time is left."
    assert "333 days first asked about to the 30 left" in " ".join(outlook.trails[0].steps)


async def test_a_threshold_is_never_rounded(small):
    outlook, written = await small(fact="Island unemployment stood at 12.345 percent in January.")
    assert "at least 12.345 percent" in outlook.forecasts[2].statement
    assert "at least 12.345 percent\n" in text_of(written, "Each forecast in full")
