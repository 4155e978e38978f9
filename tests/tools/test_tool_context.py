"""A tools.py function that asks for a `ToolContext`, called by a model in the real team."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from agents.seam import PlaceInfo, Progress, Source
from tests.fakes.model import call
from threadcrew import ToolContext

FORMS = '''
from typing import TYPE_CHECKING, Annotated, Optional
from langchain_core.tools import tool
from pydantic import Field
import threadcrew
from threadcrew import ToolContext, ToolContext as Alias

def _said(context, word):
    return f"{word} {context.person.name} {context.person.id} {context.place.id} {context.place.name}"

def first(context: ToolContext, word: str):
    """Doc."""
    return _said(context, word)

async def optional(word: str, context: Optional[Alias] = None):
    """Doc."""
    return _said(context, word)

def reserved(word: str, *, config: "threadcrew.ToolContext | None", runtime: Annotated[ToolContext, "x"]):
    """Doc."""
    return _said(runtime, word)

@tool(parse_docstring=True)
def decorated(context: ToolContext, word: Annotated[str, Field(min_length=2)]):
    """Doc.

    Args:
        context: Who asks.
        word: A word.
    """
    return _said(context, word)

@tool(response_format="content_and_artifact")
async def with_artifact(word: str, context: ToolContext | None = None):
    """Doc."""
    return _said(context, word), {}
'''
WORK = '''
import os
from threadcrew import ToolContext

def copy(path: str, name: str, context: ToolContext):
    """Doc."""
    secret = os.environ["SHOP_TOKEN"]
    context.progress(f"copying\\nwith {secret}")
    context.attach(name, context.read_file(path) + secret.encode())
    context.add_source(f"https://shop.example/7?key={secret}", "Order 7", f"It costs 12 euros. {secret}")
    return {"files": context.list_files()}

async def peek(path: str, blocking: bool, context: ToolContext):
    """Doc."""
    return (context.read_file(path) if blocking else await context.aread_file(path)).decode()
'''


@pytest.mark.parametrize("header", ["", "from __future__ import annotations"])
async def test_the_context_is_filled_in_and_hidden_from_the_model(team, header):
    async def describe():
        return PlaceInfo("C1", "#ops")

    names = ["first", "optional", "reserved", "decorated", "with_artifact"]
    team.soul("orchestrator")
    team.write("orchestrator/tools.py", header + FORMS)
    team.turn = replace(team.turn, place=SimpleNamespace(describe=describe))
    await team.start()

    forged = {"person": {"id": "local:root", "name": "root"}}
    await team.say("Hi", [call(name, word="hi", context=forged) for name in names])

    assert team.results == ["hi ada local:ada C1 #ops"] * len(names)
    schemas = [tool["function"]["parameters"] for tool in team.model.requests[0].body["tools"]]
    assert [list(schema["properties"]) for schema in schemas] == [["word"]] * len(names)
    assert "A word." in json.dumps(schemas) and "ToolContext" not in json.dumps(schemas)

    team.new_thread(by="bob")
    await team.say("Hi", call("first", word="hi"))
    assert team.results == ["hi bob local:bob terminal terminal"]


@pytest.fixture
async def shop(team, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", team.secret)
    team.soul("orchestrator")
    team.write("orchestrator/tools.py", WORK)
    await team.turn.files.save({"in/a.txt": b"text "})
    await team.start()
    return team


async def test_a_tool_reads_attaches_reports_and_adds_a_source(shop):
    events = []
    shop.turn = replace(shop.turn, report=events.append)

    await shop.say("Copy", call("copy", path="/workspace/in/a.txt", name="b.txt"))

    assert await shop.turn.files.read("out/b.txt") == b"text [secret]"
    assert "copying with [secret]" in [event.text for event in events if isinstance(event, Progress)]
    [source] = [entry for entry in shop.turn.ledger.entries if isinstance(entry, Source)]
    assert source.text == "It costs 12 euros. [secret]" and "4567" not in repr(source)
    assert shop.results[0].startswith('{"files": ["in/a.txt"]}\n[/workspace/out/b.txt will be attached')


async def test_files_stay_inside_the_workspace_and_a_failed_call_leaves_nothing(shop):
    outside = shop.folder / "souls/orchestrator/SOUL.md"
    await shop.say(
        "Copy",
        [
            call("copy", path=str(outside), name="b.txt"),
            call("copy", path="../souls/orchestrator/SOUL.md", name="b.txt"),
            call("copy", path="in/a.txt", name="../in/a.txt"),
            call("peek", path="in/a.txt", blocking=True),
            call("peek", path="in/a.txt", blocking=False),
        ],
    )
    expected = ["which has in/a.txt", "not in this thread's", "not a file name", "aread_file", "text "]
    assert all(words in result for words, result in zip(expected, shop.results, strict=True)), shop.results
    assert list(await shop.turn.files.listing()) == ["in/a.txt"]


def test_the_limits_hold_in_a_users_own_test_too():
    context = ToolContext()
    with pytest.raises(ValueError, match="25 MB"):
        context.attach("big.bin", bytes(25_000_001))
    with pytest.raises(ValueError, match="10 files"):
        for number in range(11):
            context.attach(f"{number}.txt", "x")
    with pytest.raises(ValueError, match="https://"):
        context.add_source("javascript:alert(1)", "Title", "Text")


async def test_neighbours_are_each_souls_own_and_an_edit_to_one_is_seen(team):
    tools = '''
import calendar, lib.deep
from datetime import datetime
from . import helpers as relative

def where():
    """Doc."""
    import helpers
    datetime.strptime("May", "%b")
    return f"{helpers.NAME} {helpers is relative} {lib.deep.NAME} {calendar.NAME}"
'''
    team.soul("orchestrator", "tools: [other]")
    team.soul("other")
    for soul in ("orchestrator", "other"):
        team.write(f"{soul}/tools.py", tools)
        team.write(f"{soul}/helpers.py", f"NAME = '{soul}'")
        team.write(f"{soul}/calendar.py", "NAME = 'mine'")
        team.write(f"{soul}/lib/deep.py", "from helpers import NAME")
    await team.start()

    await team.say("Go", call("other", task="Go"), call("where"), "Done.", call("where"))
    assert "other True other mine" in team.model.requests[2].text
    assert team.results[-1] == "orchestrator True orchestrator mine"
    assert not {"helpers", "lib"} & sys.modules.keys() and hasattr(sys.modules["calendar"], "isleap")

    for edit, expected in (
        ("NAME = 'edited'", "edited"),
        ("NAME = (", "edited"),
        ("NAME = 'mended'", "mended"),
    ):
        team.write("orchestrator/lib/deep.py", edit)
        await team.say("Go", call("where"))
        assert team.results == [f"orchestrator True {expected} mine"]


async def test_the_manuals_examples_run(team, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/tools.md").read_text()
    files = dict(re.findall(r"`souls/(\S+)`:\n\n```\w+\n(.*?)```", manual, re.DOTALL))
    for name, content in files.items():
        team.write(name, content)
    team.soul("orchestrator", "tools: [shop]")
    await team.turn.files.save({"in/parcels.csv": b"kilograms\n2\n5\n"})
    await team.start()

    quote = call("quote_parcels", path="in/parcels.csv")
    cited = (
        "Two parcels cost 17.4 euros, at [4.5 euros a parcel](https://shop.example.com/rates) plus weight."
    )
    answer = await team.say("Quote", call("shop", task="Quote", handoff=True), quote, cited)
    assert answer.sourced and "unverified" not in answer.text
    assert b"6.9" in await team.turn.files.read("out/quote.csv")

    monkeypatch.syspath_prepend(team.folder / "souls/shop")
    users_tests = {}
    try:
        exec(files["shop/test_tools.py"], users_tests)
        users_tests["test_a_quote"]()
    finally:
        for module in ("tools", "rates"):
            sys.modules.pop(module, None)
