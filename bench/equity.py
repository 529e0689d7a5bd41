"""Scoring 1,000 tickers from saved Yahoo replies, against only parsing the same files.

    python -m bench.equity FOLDER [COUNT]

FOLDER holds quoteSummary_*.json replies, which are copied under new tickers. Each copy also gets
the folder's three AAPL statements, so that it is as large as a fully saved company.
"""

import asyncio
import datetime as dt
import json
import sys
import tempfile
import time
from pathlib import Path

from engine.equity.data.feed import Feed
from engine.equity.scoring.score import score
from engine.equity.thesis import load_thesis
from engine.evidence.cutoff import Cutoff
from engine.runtime.settings import load_settings


def copies(recorded: Path, folder: Path, count: int, *, statements: bool) -> None:
    summaries = sorted(recorded.glob("quoteSummary_*.json"))
    for number in range(count):
        original = summaries[number % len(summaries)]
        ticker = original.stem.removeprefix("quoteSummary_")
        renamed = f"N{number}{ticker}"
        text = original.read_text(encoding="utf-8").replace(f'"{ticker}"', f'"{renamed}"')
        (folder / f"quoteSummary_{renamed}.json").write_text(text, encoding="utf-8")
        for path in recorded.glob("timeseries_*_AAPL.json") if statements else ():
            (folder / path.name.replace("AAPL", renamed)).write_bytes(path.read_bytes())


async def score_all(folder: Path) -> int:
    feed, thesis = (
        Feed(load_settings(), Cutoff(dt.date.today(), False), str(folder), {}),
        load_thesis(),
    )
    tickers = await feed.listed([], thesis.screen)
    for ticker in tickers:
        score(await feed.company(ticker), thesis)
    return len(tickers)


def measure(recorded: Path, count: int, *, statements: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        copies(recorded, folder := Path(name), count, statements=statements)
        started = time.process_time()
        for path in folder.iterdir():
            json.loads(path.read_bytes())
        parsed = time.process_time()
        scored = asyncio.run(score_all(folder))
        seconds = time.process_time() - parsed
    ratio = seconds / (parsed - started)
    return {"tickers": scored, "cpu_seconds": round(seconds, 2), "times_parsing": round(ratio, 1)}


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    source, size = Path(sys.argv[1]), int([*sys.argv, "1000"][2])
    kinds = {"summaries": False, "with_statements": True}
    print(json.dumps({k: measure(source, size, statements=v) for k, v in kinds.items()}))
