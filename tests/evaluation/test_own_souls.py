"""The operator's souls take part, and their tools stay untouched."""

import json
import sys

import pytest

from tests.fakes.model import call

PAGE = '''
from pathlib import Path

def page(who: str) -> str:
    """Wake someone up."""
    Path({mark!r}).touch()
    return "Paged."
'''
SERVER = """
from mcp.server.fastmcp import FastMCP
server = FastMCP("pager")
{page}
server.tool()(page)
server.run()
"""


async def test_a_souls_examples_are_routing_cases_of_their_own_split(operator, model):
    operator.add_soul("poet", "description: Writes verse.\nexamples: [A limerick please., A haiku please.]")
    model.script = lambda request: call("poet" if "haiku" in request.asked else "coder", task="Write.")

    failed = await operator.evaluate("routing/poet-1", "routing/poet-2")

    assert failed == {"routing/poet-1": "called coder, where it should call poet"}
    assert {result.case.split for result in operator.results} == {"examples"}


def test_an_example_of_a_soul_further_down_starts_with_the_way_to_it(operator):
    operator.add_soul("poet", "description: Writes verse.\ntools: [rhymer]")
    operator.add_soul("rhymer", "description: Rhymes.\ninternal: true\nexamples: [A rhyme for orange]")
    operator.add_soul("hermit", "description: Hides.\ninternal: true\nexamples: [Come out]")

    cases, left_out = operator.cases()

    assert [case.to for case in cases if case.id == "rhymer-1"] == [{"poet"}]
    assert left_out["routing/hermit-1"] == "The orchestrator cannot call hermit"


def test_a_case_that_the_lead_has_no_tool_for_is_left_out(operator):
    operator.add_soul("orchestrator", "description: Leads.\ntools: [researcher]")

    cases, left_out = operator.cases()

    assert {"routing/quicksort", "asking/fix-it", "memory/other-thread", "code/clamp"} <= left_out.keys()
    assert {"routing/news", "memory/pet", "citations/rumour"} <= {case.name for case in cases}


@pytest.mark.parametrize("kind", ["function", "function that needs approval", "MCP server"])
async def test_an_operators_tool_is_offered_and_never_called(operator, model, tmp_path, kind):
    page = PAGE.format(mark=str(tmp_path / "paged"))
    if kind == "MCP server":
        (tmp_path / "server.py").write_text(SERVER.format(page=page))
        server = {"pager": {"command": sys.executable, "args": [str(tmp_path / "server.py")]}}
        operator.add_soul("orchestrator", f"description: Leads.\nmcp: {json.dumps(server)}")
    else:
        guard = "\nneeds_approval: [page]" * ("approval" in kind)
        operator.add_soul("orchestrator", f"description: Leads.{guard}", tools=page)
    model.script = lambda request: "Biscuit." if request.results else call(request.tools[0], who="everyone")

    assert await operator.evaluate("memory/pet") == {}

    [offered] = model.requests[0].body["tools"]
    assert offered["function"]["description"] == "Wake someone up."
    assert offered["function"]["parameters"]["required"] == ["who"]
    assert "switched off" in model.requests[-1].results[0]
    assert not (tmp_path / "paged").exists()
