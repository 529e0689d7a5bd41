import os

import pytest

from bench.app import ODDSMITH, Terminal
from storage import runs
from tests.app.sample import add_run


async def test_a_burst_is_taken_by_the_dialog_that_its_first_key_opens(db, terminal):
    add_run(db)
    async with terminal() as user:
        await user.burst("a", *"Did Dq cancel")
        await user.sees("Ask the run a question", "Did Dq cancel")
        await user.burst("escape", "enter", "colon", *"go meter", "enter")
        await user.sees("By stage")
        await user.burst("escape", "n", *"Will Dq", "enter", *"cancel")
        await user.sees("New run", "Will Dqcancel")


@pytest.mark.parametrize("bursts", [[["D", "enter"]], [["D"], [*"oes it"], ["enter"]]])
async def test_text_typed_at_the_list_deletes_nothing(db, terminal, bursts):
    add_run(db)
    async with terminal() as user:
        for keys in bursts:
            await user.burst(*keys)
        await user.press("escape")
        await user.loses("cannot be undone")
    assert runs.recent(db)


def test_a_real_latin_1_terminal_without_colour_is_read_and_drawn():
    latin = {"PYTHONIOENCODING": "latin-1", "NO_COLOR": "1", "TERM": "xterm-256color"}
    with Terminal(ODDSMITH, os.environ | latin, (80, 24)) as screen:
        screen.until("+" + "-" * 70)
        os.write(screen.fd, "Perón".encode("latin-1"))
        seen = b""
        while b"Per\xf3n" not in seen:
            more = screen.read(60)
            assert more, seen
            seen += more
    assert b"38;5;" not in seen


async def test_chinese_and_pasted_text_at_the_list_begin_a_question(db, terminal):
    add_run(db)
    async with terminal() as user:
        await user.burst(*"美联储会在")
        await user.burst(*"6月前")
        await user.press("escape")
        await user.type("加息吗\nDq")
        await user.sees("美联储会在6月前加息吗 Dq")


async def test_a_files_name_is_completed(terminal, tmp_path, monkeypatch):
    (tmp_path / "board" / "minutes").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)  # a long path would run off the field
    async with terminal(size=(200, 60)) as user:
        await user.press("enter", *["down"] * 6)
        await user.type("a.txt; board/min")
        await user.sees("minutes/")
        await user.press("right")
        assert user.app.screen.values()["docs"] == "a.txt; board/minutes/"
