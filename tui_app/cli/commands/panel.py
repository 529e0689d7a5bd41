"""Commands that convene a research panel and keep its members' profiles."""

from typing import Any

import click

from tui_app.cli.options import json_option, new_run_options


@click.command()
@click.argument("question", metavar="TOPIC")
@click.option(
    "--member", "members", multiple=True, metavar="ID[=MODEL]", help="Seat only these; repeatable."
)
@click.option("--draw", metavar="ID,ID", help="Deal these models among the members, by --seed.")
@new_run_options
def panel(**options: Any) -> None:
    """Have a panel research a topic from many sides, and write a cited paper.

    \b
      oddsmith panel "What is driving inflation?" --model openai/gpt-5-mini
      oddsmith panel "Should we leave the cloud?" --member engineer --member analyst
    """
    from engine.panel.profiles import named_profiles
    from tui_app.cli import running

    options["members"] = named_profiles(options["members"]) or None
    options["draw"] = [name.strip() for name in (options["draw"] or "").split(",") if name.strip()]
    running.start("panel", options)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def profiles(ctx: click.Context, as_json: bool) -> None:
    """List, edit and add the panel's members.

    \b
      oddsmith profiles
    """
    if ctx.invoked_subcommand:
        return
    from engine.panel.profiles import all_profiles, profiles_file
    from tui_app.cli.output import note, print_json, say

    listed = list(all_profiles().values())
    if as_json:
        print_json(listed)
        return
    for one in listed:
        about = [f"temperature {one.temperature:g}", one.model, "not seated" * (not one.seated)]
        say(f"{one.id}: {one.name} ({', '.join(filter(None, about))})")
        say(click.wrap_text(f"{one.method} Voice: {one.voice}", 80, "  ", "  ") + "\n")
    note(f"Change one with `oddsmith profiles set`, or in {profiles_file()}.")


@profiles.command("set")
@click.argument("key", metavar="ID")
@click.option("--name", metavar="TEXT", help="What the paper calls it.")
@click.option("--method", metavar="TEXT", help="How it investigates. A new profile needs one.")
@click.option("--voice", metavar="TEXT", help="How it writes.")
@click.option("--temperature", type=float, metavar="0..1", help="How freely it writes.")
@click.option("--keywords", metavar="TEXT", help="What the embedded model searches for.")
@click.option("--model", metavar="ID", help="A model of its own.")
@click.option("--seated/--not-seated", default=None, help="Whether it sits on a panel by default.")
def set_profile(key: str, **fields: Any) -> None:
    """Change a profile, or add one.

    \b
      oddsmith profiles set lawyer --method "Reads statutes, contracts and rulings."
    """
    from engine.panel.profiles import profiles_file, save_profile
    from tui_app.cli.output import note

    save_profile(key, {name: value for name, value in fields.items() if value is not None})
    note(f"Saved {key} in {profiles_file()}.")


@profiles.command()
@click.argument("key", metavar="ID")
def reset(key: str) -> None:
    """Undo your changes to a profile, or remove one that you added.

    \b
      oddsmith profiles reset lawyer
    """
    from engine.panel.profiles import save_profile
    from tui_app.cli.output import note

    save_profile(key, None)
    note(f"Removed your version of {key}.")


COMMANDS = [panel, profiles]
