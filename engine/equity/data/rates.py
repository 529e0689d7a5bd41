"""Exchange rates: real ones, the user's own, and the bounds within which a missing one lies."""

import datetime as dt
import math
import re
from collections.abc import Iterable, Mapping
from functools import cache

from engine.equity.data.markets import major_unit, markets
from engine.runtime.errors import InputError
from storage.records.equity import Figure

ROUGHLY = "at a rough exchange rate"
_GUESSED_FOR = dt.date(2025, 2, 1)
# How many times too high or low a rough rate may be: on that day, and for each year from it.
_DOUBT, _YEARLY_DOUBT = 1.5, 1.1
_INFLATING = {"TRY": 1.6, "ARS": 2.5}


def rate_between(rates: Mapping[str, Figure], base: str, quote: str) -> float | None:
    """Units of `quote` to one of `base`: direct, inverted or through the dollar."""
    if base == quote:
        return 1.0
    if direct := rates.get(f"{base}/{quote}"):
        return direct.value
    if inverse := rates.get(f"{quote}/{base}"):
        return 1 / inverse.value
    if "USD" in (base, quote):
        return None
    there, back = rate_between(rates, base, "USD"), rate_between(rates, "USD", quote)
    return there * back if there and back else None


def parse_rates(given: Iterable[str]) -> dict[str, float]:
    """From `--rate NOK=10.5`, the units of each currency to the US dollar."""
    rates = {}
    for text in given:
        found = re.fullmatch(r"([A-Za-z]{3})=(\d{0,9}\.?\d{1,9})", text.strip())
        currency, per_major = major_unit(found[1]) if found else ("USD", 1)
        if not found or currency == "USD" or per_major > 1 or not float(found[2]):
            raise InputError(
                f"Cannot read --rate {text:.40}. "
                "Give a currency and its units to the US dollar, such as NOK=10.5."
            )
        rates[currency] = float(found[2])
    return rates


@cache
def rough_rates() -> dict[str, float]:
    """Units to the US dollar."""
    return {market.currency: market.rough_per_usd for market in markets().values()}


def rough_rate(base: str, quote: str) -> float | None:
    rates = rough_rates()
    return rates[quote] / rates[base] if base in rates and quote in rates else None


def rough_doubt(currency: str, day: dt.date) -> float:
    """How many times above or below the rough rate to the dollar the real one could be."""
    years = min(100, abs((day - _GUESSED_FOR).days) / 365)
    return _DOUBT * math.pow(_INFLATING.get(currency, _YEARLY_DOUBT), years)
