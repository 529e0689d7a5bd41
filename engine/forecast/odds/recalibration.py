"""A correction for over- or under-confidence, used only once it has won on held-out forecasts."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, stdev

from engine.forecast.odds.pooling import recalibrated

FEWEST = 60  # resolved questions
SLOPES = [tenths / 10 for tenths in range(3, 21)]
Resolved = tuple[float, bool]  # the pooled probability, and whether it came true


def proven_slope(resolved: Sequence[Resolved]) -> float:
    """Fitted on the earlier half, tried on the later. 1 unless it wins by two standard errors."""
    if len(resolved) < FEWEST:
        return 1.0
    half = len(resolved) // 2
    earlier = Counter((round(chance, 3), came_true) for chance, came_true in resolved[:half])
    slope = min(SLOPES, key=lambda each: sum(n * _error(one, each) for one, n in earlier.items()))
    gains = [_error(one, 1.0) - _error(one, slope) for one in resolved[half:]]
    return slope if fmean(gains) > 2 * stdev(gains) / len(gains) ** 0.5 else 1.0


def _error(one: Resolved, slope: float) -> float:
    return (recalibrated(one[0], slope) - one[1]) ** 2
