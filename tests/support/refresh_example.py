"""Stores in the saved example the report that its own replay gives, after a change of layout.

    python -m tests.support.refresh_example

Its journal, records and schema stay as they are, since it is the fixture of file format 1.
"""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from engine.documents.report import Report
from engine.documents.verify import verify
from engine.forecast.workflow import FORECAST
from storage import portable, runs, stages


def refresh(example):
    with tempfile.TemporaryDirectory() as folder:
        copy = portable.copy_of(example, Path(folder))
        [run] = runs.recent(copy)
        label = stages.output(copy, run.id, "report", Report).notices
        faults = asyncio.run(verify(copy, run, FORECAST)).faults
        report = stages.output(copy, run.id, "report", Report)
    if faults != ["The replay gives different report text."]:
        raise SystemExit(f"Left as it is: {' '.join(faults) or 'nothing has changed.'}")
    report.notices = label
    with closing(sqlite3.connect(example, isolation_level=None)) as file:
        file.execute(
            "UPDATE stages SET output = ? WHERE name = 'report'", [report.model_dump_json()]
        )
        file.execute("VACUUM")


if __name__ == "__main__":
    refresh(Path(str(files("engine.forecast").joinpath("example.sqlite"))))
