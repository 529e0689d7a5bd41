"""The saved example is what the welcome screen opens, and also the fixture of file format 1.

Every later migration must open it, so never remake its journal or schema to get a test to pass.
When code lays the report out differently, run `python -m tests.support.refresh_example`.
"""

from importlib.resources import as_file, files

import pytest

from engine.documents.export import stored_report
from engine.documents.report import check, spans
from storage import documents, portable


@pytest.fixture
def example():
    with as_file(files("engine.forecast").joinpath("example.sqlite")) as path:
        yield path


def test_it_is_small_and_tells_nothing_of_where_it_was_made(example):
    data = example.read_bytes()
    assert len(data) < 1_000_000
    assert not any(trace in data for trace in (b"/tmp/", b"/home/", b"/root/", b"127.0.0.1"))


def test_it_imports_shows_and_exports_under_its_label(cli, example, tmp_path):
    cli("import", example)
    summary = cli("show", "last", "--json").json
    assert summary["status"] == "completed" and len(summary["forecasts"]) == 5
    assert sum(one["probability"] for one in summary["scenarios"]) == pytest.approx(1)
    assert summary["counts"]["edges"] and summary["counts"]["posts"]
    assert "saved example with model-written replies" in " ".join(
        cli("show", "last").stdout.split()
    )
    for flags in ([], ["--dossier"]):
        cli("export", "last", "-o", tmp_path / "out.md", *flags)
        assert "saved example with model-written replies" in (tmp_path / "out.md").read_text()


def test_its_quotes_are_in_its_sources_and_its_prose_has_its_numbers(cli, db, example):
    cli("import", example)
    summary = cli("show", "last", "--json").json
    report = stored_report(db, summary["run"])
    stored = {one["id"]: one["probability"] for one in summary["forecasts"] + summary["scenarios"]}
    assert check(report, stored) == []
    quotes = {quote for span in spans(report.sections) for quote in span.citations}
    texts = documents.get(db, {quote.source for quote in quotes})
    assert len(quotes) > 20
    assert all(texts[one.source].text[one.start : one.end] == one.text for one in quotes)


def test_migrating_it_gives_the_schema_of_a_new_file(db, example, tmp_path):
    def schema(of):
        return {row["sql"] for row in of.rows("SELECT sql FROM sqlite_master")}

    assert schema(portable.copy_of(example, tmp_path)) == schema(db)


def test_it_replays_to_the_same_forecasts_and_report(cli, example):
    assert "replayed offline; no faults" in cli("verify", example).output
