"""Commands that check an installation or an exported run."""

from pathlib import Path
from typing import Any

import click

from tui_app.cli.options import FILE, json_option, model_options


@click.command()
@model_options
@click.option("--web/--no-web", default=None, help="Try the search providers (on by default).")
@json_option
def doctor(as_json: bool, **options: Any) -> None:
    """Check settings, models, search, embeddings and export.

    It makes one tiny call to each model, and one search with each provider.

    \b
      oddsmith doctor
      oddsmith doctor --model ollama_chat/qwen3:8b --no-web
    """
    import asyncio

    from tui_app.cli.output import note, print_json, say
    from tui_app.cli.running import settings_from
    from tui_app.doctor import Check, examine

    async def print_as_they_come() -> list[Check]:
        checks = []
        async for check in examine(settings_from(options)):
            checks.append(check)
            (note if as_json else say)(
                f"{'ok' if check.ok else 'FAIL':<5}{check.name}: {check.detail}"
            )
        return checks

    checks = asyncio.run(print_as_they_come())
    if as_json:
        print_json(checks)
    if not all(check.ok for check in checks):
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("file", type=FILE)
@json_option
def verify(file: Path, as_json: bool) -> None:
    """Re-check an exported run's quotes and replay it, with no key.

    \b
      oddsmith export last -o run.sqlite
      oddsmith verify run.sqlite
    """
    import asyncio

    from engine.documents.verify import verify as verify_run
    from engine.runtime.portable import opened_export
    from tui_app.cli.output import print_json, say
    from tui_app.launch import workflow_named

    with opened_export(file) as (db, row):
        verdict = asyncio.run(verify_run(db, row, workflow_named(row.workflow)))
    if as_json:
        print_json({"ok": not verdict.faults, **verdict.model_dump()})
    else:
        for line in verdict.faults:
            say(f"FAULT: {line}")
        for line in verdict.unchecked:
            say(f"Not checked: {line}")
        replay = " and the run replayed offline" if verdict.replayed else ""
        outcome = f"{len(verdict.faults)} faults" if verdict.faults else "no faults"
        say(f"Run {verdict.run}: {verdict.quotes_checked} quotes checked{replay}; {outcome}.")
    if verdict.faults:
        raise click.exceptions.Exit(1)


@click.command("import")
@click.argument("file", type=FILE)
@json_option
def import_run(file: Path, as_json: bool) -> None:
    """Add a run that someone exported as a .sqlite file to your own.

    \b
      oddsmith import run.sqlite
    """
    from engine.runtime.portable import import_portable
    from tui_app.cli.output import note, print_json
    from tui_app.cli.stored import database

    run = import_portable(database(), file)
    if as_json:
        print_json({"run": run})
    else:
        note(f"Imported run {run}. Read it: oddsmith open {run}")


COMMANDS = [doctor, verify, import_run]
