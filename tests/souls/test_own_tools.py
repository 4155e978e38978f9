import threading

import pytest

from agents.seam import SetupError
from agents.tools.own import own_tools

TOOLS = '''\
from __future__ import annotations
import threading
from os.path import join
from typing import Literal
from langchain_core.tools import tool

def thread() -> int:
    """Where this runs."""
    return threading.get_ident()

async def convert(degrees: float, to: Literal["C", "F"] = "F") -> float:
    """Convert a temperature."""
    return _fahrenheit(degrees)

@tool("other_name")
def shout(text: str) -> str:
    """Shout."""
    return text.upper()

def _fahrenheit(celsius):
    return celsius * 9 / 5 + 32
'''


async def test_public_functions_are_tools_and_sync_ones_run_off_the_loop(folder):
    folder.soul("maths", "needs_approval: convert")
    folder.write("maths/tools.py", "\ufeff" + TOOLS.replace("\n", "\r\n"))
    tools = {tool.name: tool for tool in own_tools(folder.load()["maths"])}
    assert list(tools) == ["thread", "convert", "shout"]
    assert tools["convert"].description == "Convert a temperature."
    assert await tools["convert"].ainvoke({"degrees": 25}) == 77
    assert await tools["thread"].ainvoke({}) != threading.get_ident()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('\nimport no_such_thing\ndef f():\n    "Doc."', r"tools.py:2: .*No module named 'no_such_thing'"),
        ('\nraise SystemExit(3)\ndef f():\n    "Doc."', r"tools.py:2: .*SystemExit"),
        ('class A: ...\ndef f(a: A):\n    "Doc."', r"tools.py:2: `f` cannot be a tool"),
    ],
)
def test_checking_does_not_run_the_file_and_importing_it_names_the_line(folder, code, message):
    folder.soul("maths", "tools: f")
    folder.write("maths/tools.py", code)
    soul = folder.load()["maths"]
    with pytest.raises(SetupError, match=message):
        own_tools(soul)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f(:", "bad Python"),
        ("def f(): ...", "no docstring"),
        ('def f(*numbers):\n    "Doc."', "named parameters only"),
        ('def f(config: str):\n    "Doc."', "`config`, which is reserved"),
        ('def execute():\n    "Doc."', "is taken"),
    ],
)
def test_checking_finds_a_function_that_cannot_be_a_tool(folder, code, message):
    folder.soul("maths")
    folder.write("maths/tools.py", f"\n{code}")
    [problem] = folder.problems()
    assert problem.startswith("maths/tools.py:2: ")
    assert message in problem
