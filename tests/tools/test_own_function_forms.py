"""Functions in a tools.py whose result is not plain text."""

import json
from pathlib import Path

import pytest

from tests.fakes.model import call
from threadcrew import ToolContext

FORMS = '''
import asyncio, functools
from threadcrew import ToolContext

def _logged(function):
    @functools.wraps(function)
    def wrapper(*arguments, **named):
        return function(*arguments, **named)
    return wrapper

@_logged
async def decorated(context: ToolContext):
    """Doc."""
    return context.person.name

def generator(context: ToolContext):
    """Doc."""
    yield context.read_file("a.txt").decode()

async def async_generator():
    """Doc."""
    yield 1

async def cancelled():
    """Doc."""
    job = asyncio.ensure_future(asyncio.Event().wait())
    job.cancel()
    await job
'''


async def test_each_form_is_run_to_its_end(team):
    team.soul("orchestrator")
    team.write("orchestrator/tools.py", FORMS)
    await team.turn.files.save({"in/a.txt": b"text"})
    await team.start()

    await team.say("Hi", [call(name) for name in ("decorated", "generator", "async_generator", "cancelled")])

    assert team.results[:3] == ["ada", '["text"]', "[1]"]
    assert "waited for something that was cancelled" in team.results[3]


async def test_a_list_reaches_the_model_as_a_list(team):
    lists = [["ann", "bo"], [{"type": "file", "name": "a"}], []]
    team.soul("orchestrator")
    team.write(
        "orchestrator/tools.py", f'def listed(number: int):\n    """Doc."""\n    return {lists}[number]'
    )
    await team.start()

    await team.say("Hi", [call("listed", number=number) for number in range(3)])

    assert list(map(json.loads, team.results)) == lists


def test_attaching_a_path_says_what_to_attach():
    with pytest.raises(TypeError, match=r"path\.read_bytes"):
        ToolContext().attach("a.txt", Path("a.txt"))
