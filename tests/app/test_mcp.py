import asyncio
import os
import sys
import threading
from importlib.resources import files

import pytest
from mcp import Client, StdioServerParameters

from tests.app.sample import QUOTE, add_run


def connected():
    return Client(
        StdioServerParameters(
            command=sys.executable, args=["-m", "tui_app", "mcp"], env=dict(os.environ)
        )
    )


async def called(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def test_the_official_client_queries_a_run_over_stdio(db):
    add_run(db)
    async with connected() as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert all(tool.description for tool in tools.values())
        assert tools["get_run"].annotations.read_only_hint
        assert not tools["start_run"].annotations.read_only_hint

        [run] = (await called(client, "list_runs"))["runs"]
        [forecast] = (await called(client, "get_run", run=run["id"]))["forecasts"]
        trail = await called(client, "get_trail", run="last", forecast=forecast["id"])
        assert forecast["probability"] == trail["trail"]["pooled"] == 0.42
        assert "The board has acted." in (await called(client, "get_report", run="last"))["result"]

        evidence = await called(client, "get_evidence", run="last", words="dredge or not")
        [quote] = evidence["claims"][0]["citations"]
        text = (await called(client, "get_source", run="last", source=quote["source"]))["text"]
        assert text[quote["start"] : quote["end"]] == QUOTE

        ends = {"run": "last", "entity": "dockers", "to": "freight"}
        [path] = (await called(client, "get_graph", **ends))["paths"]
        assert path[-1]["relation"] == "Channel depth lowers Freight rates"
        assert (await called(client, "get_graph", **ends, as_of="2020-01-01"))["paths"] == []

        refused = await client.call_tool("start_run", {"question": " "})
        assert refused.is_error and "The question is empty" in refused.content[0].text


@pytest.mark.usefixtures("terminal")
async def test_an_agent_starts_a_run_and_cannot_read_a_private_file_whole(model):
    notes = files("engine.forecast").joinpath("demo_notes.jsonl")
    asked = {"question": "Will the Fed raise rates by June 2099?", "depth": "quick"}
    held = threading.Event()
    model.intercept = lambda asked: held.wait(60) and None
    async with connected() as client:
        plan = await called(client, "start_run", **asked, dry_run=True)
        assert plan["estimate"]["calls"] and not model.requests
        run = await called(client, "start_run", **asked, docs=[str(notes)], no_web=True)
        await called(client, "cancel_run", run=run["run"])
        assert (await called(client, "get_run", run=run["run"]))["status"] == "stopped"
        held.set()
        run = await called(client, "resume_run", run=run["run"])
        while run["status"] == "running":
            await asyncio.sleep(0.2)
            run = await called(client, "get_run", run=run["run"])
        assert run["status"] == "completed" and run["forecasts"]
        evidence = await called(client, "get_evidence", run="last")
        assert str(notes) not in str(evidence)
        whole = {"run": "last", "source": evidence["sources"][0]["id"]}
        assert "private" in (await client.call_tool("get_source", whole)).content[0].text
        assert (await called(client, "ask_run", run="last", question="Who dissented?"))["answer"]
