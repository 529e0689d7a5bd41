"""Moves the rows of one run between files."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from storage import runs, stages
from storage.database import APPLICATION_ID, Database

Rows = dict[str, list[dict[str, Any]]]  # by table

_TABLES = ("stages", "journal", "records", "calls", "events")
_NUMBERED_BY_THE_FILE = {"records": "seq", "calls": "id", "events": "id"}


def read_run(db: Database, run: str) -> Rows:
    with db.snapshot():
        rows = {"runs": db.rows("SELECT * FROM runs WHERE id = ?", [run])}
        for table in _TABLES:
            rows[table] = db.rows(f"SELECT * FROM {table} WHERE run = ? ORDER BY rowid", [run])
    return {table: [dict(row) for row in found] for table, found in rows.items()}


def write_run(db: Database, rows: Rows) -> None:
    call_ids: dict[int, int] = {}
    with db.write():
        for table in ("runs", *_TABLES):
            # Names come from our own schema, never from the file that the rows were read from.
            columns = {row["name"] for row in db.rows(f"PRAGMA table_info({table})")}
            columns.discard(_NUMBERED_BY_THE_FILE.get(table))
            for row in rows[table]:
                new: Mapping[str, Any] = {name: row[name] for name in columns}
                if table == "events":
                    new = {**new, "call": call_ids.get(row["call"])}
                number = db.insert(table, new)
                if table == "calls":
                    call_ids[row["id"]] = number


def seal(db: Database) -> None:
    """Leave one compact file, with no side files."""
    db.rows("PRAGMA journal_mode = DELETE")
    db.rows("VACUUM")
    db.close()


def copy_of(path: Path, folder: Path) -> Database:
    """Raises ValueError if the file does not hold runs as we write them."""
    copy = folder / path.name
    try:
        with (
            closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as original,
            closing(sqlite3.connect(copy)) as target,
        ):
            original.backup(target)
            is_ours = target.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID
            if not is_ours or target.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise ValueError(path)
            target.execute("PRAGMA journal_mode = WAL")  # sealed, it would sync at every commit
        db = Database(copy)
        for run in runs.recent(db, limit=2):
            if not re.fullmatch("[0-9a-z]{1,32}", run.id):  # it names a lock file
                raise ValueError(run.id)
            stages.of_run(db, run.id)
    except sqlite3.DatabaseError as error:
        raise ValueError(path) from error
    return db
