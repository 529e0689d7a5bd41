"""Yahoo's recorded replies, against values worked out from the raw JSON without our code."""

import datetime as dt
import json
import shutil

import pytest

from engine.equity.scoring.score import score
from tests.equity.support import THESIS, flag_names, load

# Price to book, P/E, then health and growth as (earned, available).
EXPECTED = {
    "OCDO.L": (3.09 / 1.668, None, (3, 11), (1, 3)),
    "BABA": (143.75 / 432.523 / (6.87 * 2375.95 / 120358), 143.75 / 6.87, (6, 12), (2, 3)),
    "SPOT": (607.38 / 27.104 / (5.71 * 203.844 / 1138), 607.38 / 5.71, (8, 12), (2, 2)),
    "THYAO.IS": (313 / 448.266, 313 / 143.43, (8, 12), (1, 3)),
    "EREGL.IS": (22.48 / 35.133, 11.24, (5, 11), (1, 3)),
    "ORSTED.CO": (311.6 / 147.865, None, (5, 11), (1, 3)),
    "AZT.OL": (18.54 / 6.331, 123.6, (3, 11), (2, 3)),
    "CMCOM.AS": (6.5 / 0.234, None, (2, 11), (0, 3)),
    "LDO.MI": (33.38 / 14.691, 33.38 / 1.22, (0, 2), (0, 0)),
    "AAPL": (None, None, (6, 8), (1, 4)),
}


@pytest.fixture
def yahoo(shared):
    return shared / "recorded" / "yahoo"


@pytest.mark.parametrize("ticker", EXPECTED)
def test_a_recorded_ticker_scores_as_worked_out(yahoo, ticker):
    card = score(load(yahoo, ticker), THESIS)
    to_book, to_earnings, health, growth = EXPECTED[ticker]
    assert card.value("price_to_book") == (to_book and pytest.approx(to_book, rel=1e-3))
    assert card.value("price_to_earnings") == (to_earnings and pytest.approx(to_earnings, rel=1e-3))
    assert (card.health.earned, card.health.available) == health
    assert (card.growth.earned, card.growth.available) == growth
    assert all(figure.source for figure in card.figures.values())


@pytest.mark.parametrize(
    ("ticker", "name", "effect"),
    [
        ("CMCOM.AS", "Extreme leverage", "reject"),
        ("EREGL.IS", "Earnings without cash", "reject"),
        ("THYAO.IS", "Currency label", "note"),
        ("THYAO.IS", "Profit from outside operations", "note"),
        ("BABA", "Estimated exchange rate", "note"),
        ("SSW.JO", "Price history repaired", "note"),
        ("KMR.L", "Price unit unknown", "note"),
    ],
)
def test_each_trap_is_flagged(yahoo, ticker, name, effect):
    assert flag_names(score(load(yahoo, ticker), THESIS))[name] == effect


def test_the_command_gives_the_promised_keys(cli, yahoo):
    result = cli("equity", "score", "ocdo.l", "--data", yahoo, "--json").json
    assert (result["ticker"], result["currency"], result["quoted_in"]) == ("OCDO.L", "GBP", "GBp")
    assert round(result["ratios"]["price_to_book"], 2) == 1.85
    assert result["ratios"]["price_to_earnings"] is None
    assert (result["health"], result["growth"]) == (3 / 11, 1 / 3)
    assert result["figures"]["roe"]["period"] == "12 months to 2024-06-02"
    text = cli("equity", "score", "OCDO.L", "--data", yahoo).stdout
    assert "price GBP 3.09 / book value per share GBP 1.67" in text
    assert text.count("not financial advice") == 1


def test_a_saved_rate_replaces_the_implied_one(yahoo, tmp_path):
    shutil.copy(yahoo / "quoteSummary_BABA.json", tmp_path)
    quote = {"symbol": "CNY=X", "regularMarketPrice": 7.25}
    (tmp_path / "quote_CNY=X.json").write_text(json.dumps({"quoteResponse": {"result": [quote]}}))
    card = score(load(tmp_path, "BABA"), THESIS)
    assert card.value("price_to_book") == pytest.approx(143.75 * 7.25 / 432.523)


def test_without_any_rate_the_mixed_ratios_are_missing(yahoo):
    card = score(load(yahoo / "quote_BABA.json", "BABA"), THESIS)
    assert card.value("price_to_book") is None
    assert card.value("price_to_earnings") == pytest.approx(124.73 / 4.81)
    assert "No exchange rate" in flag_names(card)


def test_hundredfold_errors_leave_prices_and_liquidity_right(yahoo):
    assert score(load(yahoo, "SSW.JO"), THESIS).value("price") == pytest.approx(33.62)
    card = score(load(yahoo, "AET.L"), THESIS)
    assert card.value("price") == pytest.approx(0.1455)
    assert card.value("zero_volume_days") == 22 / 23
    assert card.value("unchanged_days") == 1


def test_a_past_date_sees_only_what_was_public(yahoo):
    apple = score(load(yahoo, "AAPL", dt.date(2024, 10, 15)), THESIS)
    assert apple.value("revenue") == 383_285e6  # the year to September 2024 was not yet filed
    ocado = score(load(yahoo, "OCDO.L", dt.date(2024, 12, 31)), THESIS)
    assert not {"revenue", "book", "analysts"} & ocado.figures.keys()


@pytest.mark.parametrize(
    ("ticker", "said"),
    [("OCDO", "Did you mean OCDO.L?"), ("NOPE.L", "no data for NOPE.L"), ("../x", "not a ticker")],
)
def test_an_unknown_or_ambiguous_ticker_gets_no_verdict(cli, yahoo, model, ticker, said):
    assert said in cli("equity", "score", ticker, "--data", yahoo, code=2).stderr
    assert said in cli("equity", "analyze", ticker, "--data", yahoo, *model.flags, code=2).stderr
    assert not model.requests
    assert cli("list", "--json").json == []


def test_a_ticker_with_no_price_is_scored_but_not_judged(cli, yahoo, model):
    assert cli("equity", "score", "7203.T", "--data", yahoo, "--json").json["currency"] == "JPY"
    refused = cli("equity", "analyze", "7203.T", "--data", yahoo, *model.flags, code=2)
    assert "no price" in refused.stderr


def test_a_cut_off_reply_is_named(cli, yahoo, tmp_path):
    (tmp_path / "quote_SPOT.json").write_bytes((yahoo / "quote_SPOT.json").read_bytes()[:500])
    assert "quote_SPOT.json" in cli("equity", "score", "SPOT", "--data", tmp_path, code=2).stderr
