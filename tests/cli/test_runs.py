import json
import os
import subprocess

import pytest

from storage import documents
from tests.backtest import support as backtests
from tests.support import chaos
from tests.support.model_server import error

QUICK = [*chaos.RUN, "--depth", "quick"]
STAGES = {
    "research",
    "forecast",
    "dossier",
    "ontology",
    "graph",
    "prepare",
    "simulate",
    "revise",
    "report",
}


def test_a_run_from_start_to_deletion(cli, model, db, tmp_path):
    run = cli(*QUICK, *model.flags, "--name", "fed", "--json").json
    assert (run["status"], run["horizon"]) == ("completed", "2027-06-30")
    assert {stage["name"] for stage in run["stages"]} == STAGES
    assert sum(scenario["probability"] for scenario in run["scenarios"]) == pytest.approx(1)
    assert min(run["counts"].values()) > 0
    assert run["usage"]["calls"] == len(model.requests)
    assert all(quote["text"] in documents.text_of(db, quote["source"]) for quote in run["quotes"])
    for reference in ("fed", "last", run["run"][:6]):
        assert cli("show", reference, "--json").json == run
    cli("resume", "fed")
    assert run["usage"]["calls"] == len(model.requests)
    cli("export", "fed", "-o", tmp_path / "report.md")
    assert chaos.QUESTION in (tmp_path / "report.md").read_text()
    cli("delete", "fed")
    assert cli("list", "--json").json == []
    assert db.value("SELECT count(*) FROM records") == 0


def test_nothing_after_the_cut_off_reaches_a_prompt(cli, model, shared):
    corpus = shared / "data/corpus/fomc_2000_2026.jsonl"
    question = "Will the Fed cut rates by December 2024?"
    options = ["--docs", corpus, "--no-web", "--as-of", "2024-08-01", "--depth", "quick"]
    run = cli("run", question, *options, *model.flags, "--json").json
    rows = [json.loads(line) for line in corpus.read_text().splitlines()]
    earlier = "\n".join(row["content"] for row in rows if row["date"] <= "2024-08-01")
    assert run["quotes"] and all(quote["text"] in earlier for quote in run["quotes"])
    later = {
        line for row in rows if row["date"] > "2024-08-01" for line in row["content"].splitlines()
    }
    prompts = "\n".join(asked.prompt for asked in model.requests)
    assert not [
        line for line in later if len(line) > 60 and line in prompts and line not in earlier
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "  ", "--docs", chaos.NOTES], "empty"),
        ([*chaos.RUN, "--horizon", "2026-01-01"], "2026-01-01"),
        (["run", chaos.QUESTION, "--docs", "no/such/file.md"], "no/such/file.md"),
        ([*chaos.RUN, "--as-of", "2001-01-01"], "nothing dated on or before 2001-01-01"),
        ([*chaos.RUN, "--until", "lunch"], "no stage 'lunch'"),
        ([*chaos.RUN, "--as-of", "1/2/2026"], "YYYY-MM-DD"),
        ([*chaos.RUN, "--as-of", "9999-12-31"], "between 1800 and 2500"),
        ([*chaos.RUN, "--max-calls", "0"], "max_calls"),
        ([*chaos.RUN, "--context", "/dev/zero"], "over 1 MB"),
        ([*chaos.RUN, "--language", "english"], "language code"),
        ([*chaos.RUN, "--fallback-model", "opnai/gpt-5"], "no known provider"),
        (["run", "Will", "it", "rain?"], "in quotes"),
        (["resume", "nonesuch"], "No run matches"),
    ],
)
def test_bad_input_gets_one_line_and_costs_nothing(cli, model, arguments, cause):
    result = cli(*arguments, *model.flags, code=2)
    assert len(result.stderr.splitlines()) == 1
    assert cause in result.stderr
    assert (result.stdout, model.requests, cli("list", "--json").json) == ("", [], [])


def test_a_dry_run_spends_and_stores_nothing(cli, model):
    plan = cli(*chaos.RUN, "--model", "openai/gpt-4o-mini", "--dry-run", "--json").json
    assert plan["calendar"]["rounds"] > 0
    assert plan["estimate"]["stages"].keys() == STAGES
    assert 0 < plan["estimate"]["cost"] < plan["estimate"]["max_cost"]
    assert cli("list", "--json").json == []


def test_a_failed_optional_part_is_named_in_the_report_and_on_exit(cli, model):
    calm = cli(*QUICK, *model.flags, "--until", "ontology", "--json").json
    assert calm["status"] == "stopped"
    title = model.requests[-1].title
    model.replies[title] = error(400, "Refused by policy.")
    result = cli(*QUICK, *model.flags)
    assert "degraded" in result.stderr.splitlines()[-1]
    assert "Refused by policy" in result.stdout
    del model.replies[title]
    assert cli("resume", "last", "--json").json["status"] == "completed"


def test_a_time_limit_still_gives_a_report(cli, model):
    cli(*QUICK, *model.flags, "--until", "research")  # so that imports are not on the clock
    model.latency = 0.7
    run = cli(*chaos.RUN, *model.flags, "--minutes", "0.25", "--json").json
    assert run["forecasts"]
    assert run["stages"][-1]["status"] in ("completed", "degraded")
    assert model.requests[-1].arrived - model.requests[-run["usage"]["calls"]].arrived < 15


def test_a_non_utf8_terminal_degrades_and_the_run_is_kept(cli, model):
    question = "美联储会在2027年底前加息吗？🙂"
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [*chaos.ODDSMITH, "run", question, *QUICK[2:], *model.flags]
    done = subprocess.run(command, env=os.environ | ascii_only, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert cli("show", "last", "--json").json["question"] == question


def test_doctor_names_each_check_and_the_remedy(cli, model):
    model.intercept = lambda asked: error(401, "No.")
    checks = {check["name"]: check for check in cli("doctor", *model.flags, "--json", code=1).json}
    assert "OPENAI_API_KEY" in checks.pop("model openai/stand-in")["detail"]
    assert {name for name, check in checks.items() if check["ok"]} == {
        *("settings", "file", "search", "embeddings", "export")
    }


def test_resume_takes_the_same_options_again_and_redoes_what_a_new_cut_off_changes(cli, model):
    first = cli(*QUICK, *model.flags, "--until", "research", "--json").json
    again = cli("resume", "last", *QUICK[2:], "--until", "research", "--json").json
    assert again["usage"] == first["usage"]
    earlier = cli("resume", "last", "--as-of", "2026-01-01", "--until", "research", "--json").json
    assert max(source["date"] for source in earlier["sources"]) <= earlier["as_of"] == "2026-01-01"


def test_a_resume_with_bad_input_loses_nothing(cli, model, tmp_path):
    model.intercept = lambda asked: error(401, "No.")
    cli(*QUICK, *model.flags, "--max-calls", 1, code=3)
    assert "1800" in cli("resume", "last", "--as-of", "0001-01-01", code=2).stderr
    assert cli("show", "last", "--json").json["as_of"] == "2026-08-01"

    questions = backtests.write_lines(tmp_path / "q.jsonl", [backtests.row("q")])
    unpaid = cli("backtest", "run", "--questions", questions, "--agent", "base-rate", "--json").json
    questions.write_text("")
    cli("resume", "last", "--from", unpaid["stages"][0]["name"], code=2)
    assert cli("show", "last", "--json").json["run"] == unpaid["run"]


def test_a_resume_is_estimated_from_what_is_left(cli, model):
    cli(*QUICK, *model.flags, "--until", "research")
    left = cli("resume", "last", "--dry-run", "--json").json["estimate"]["stages"]
    assert left.keys() == STAGES - {"research"}
