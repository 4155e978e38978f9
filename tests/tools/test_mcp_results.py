"""Every kind of MCP result reaches the model or is named to it."""

import base64
import io
import json
import sys

import pytest
from PIL import Image

from agents.context import Job, working_on
from agents.standalone import standalone_turn
from agents.tools import mcp_result
from tests.fakes.model import call
from tests.souls import small_server

Image.new("RGB", (8, 8), "red").save(_file := io.BytesIO(), "PNG")
PNG = _file.getvalue()
WAV = b"RIFF\0\0\0\0WAVE"


def encoded(content):
    return base64.b64encode(content).decode()


def text(words):
    return {"type": "text", "text": words}


def picture(data=None):
    return {"type": "image", "data": data or encoded(PNG), "mimeType": "image/png"}


def resource(**fields):
    return {"type": "resource", "resource": {"uri": "shop://a", **fields}}


async def message_of(*content, **fields):
    turn = standalone_turn("thread")
    with working_on(turn, Job("job", "soul")):
        message = await mcp_result.to_message(mcp_result.ToolResult(content=list(content), **fields), str)
    return message, {path: await turn.files.read(path) for path in await turn.files.listing()}


@pytest.mark.parametrize(
    ("block", "told", "saved", "shown"),
    [
        (picture(), "A picture (image/png)", PNG, True),
        (picture(f"data:image/png;base64,{encoded(PNG).rstrip('=')}"), ".png", PNG, True),
        (picture("A"), "damaged", None, False),
        ({"type": "audio", "data": encoded(WAV), "mimeType": "audio/wav"}, ".wav", WAV, False),
        (resource(text="Five pears"), "shop://a holds:]\nFive pears", None, False),
        (resource(blob=encoded("a,é".encode("utf-8-sig")), mimeType="text/csv"), "]\na,é", None, False),
        (resource(blob=encoded(PNG), mimeType="IMAGE/PNG"), "shop://a", PNG, True),
        (resource(blob=encoded(b"%PDF-1.7"), mimeType="application/pdf"), ".pdf", b"%PDF-1.7", False),
        (resource(blob=encoded(b"\xff\xfe")), ".bin", b"\xff\xfe", False),
        (
            {"type": "resource_link", "uri": "https://example.org/a", "name": "Plan"},
            "https://example.org/a (Plan)",
            None,
            False,
        ),
    ],
    ids=range(10),
)
async def test_each_kind_of_content_is_shown_saved_or_named(block, told, saved, shown):
    message, files = await message_of(text("Here."), block)
    assert message.text.startswith("Here.\n") and told in message.text
    assert list(files.values()) == ([saved] if saved else [])
    assert all(f"/workspace/{path}" in message.text for path in files)
    assert message.response_metadata.get("images", []) == (list(files) if shown else [])


@pytest.mark.parametrize(
    ("texts", "data", "expected"),
    [
        (["Found one."], {"price": "5 €"}, 'Found one.\n{"price": "5 €"}'),
        ([], {}, "{}"),
        (['{"a":  1}'], {"a": 1}, '{"a":  1}'),
        (["12"], {"result": "12"}, "12"),
        (["a", "2"], {"result": ["a", 2]}, "a\n2"),
    ],
)
async def test_structured_content_is_given_once(texts, data, expected):
    message, _ = await message_of(*map(text, texts), structuredContent=data)
    assert message.text == expected


async def test_files_past_the_limits_are_named(monkeypatch):
    message, files = await message_of(*(picture(encoded(PNG + bytes([n]))) for n in range(17)))
    assert len(files) == 16 and message.text.count("left out") == 1
    monkeypatch.setattr(mcp_result, "MAX_BYTES", len(PNG) - 1)
    message, files = await message_of(picture())
    assert not files and "left out" in message.text


async def test_a_model_calls_tools_with_awkward_schemas_and_gets_each_result(team):
    server = {"command": sys.executable, "args": [small_server.__file__]}
    team.soul("orchestrator", f"mcp: {json.dumps({'small': server})}")
    await team.start()
    results = [
        {"content": []},
        {"isError": True},
        {"content": [text("No stock.")], "structuredContent": {"code": 7}, "isError": True},
        {"content": [{"type": "hologram"}, text("The rest.")]},
    ]
    either = [{"id": 7}, {"title": "A", "parent": {"title": "B"}}]
    calls = [call("small__echo", **arguments) for arguments in either]

    await team.say("Go", [*calls, *(call("small__give", result=result) for result in results)])

    *echoes, empty, silent, refused, unknown = team.results
    assert [json.loads(echo)["arguments"] for echo in echoes] == either
    assert "returned nothing" in empty and "no reason" in silent
    assert "hologram" in unknown and unknown.endswith("The rest.")
    assert "anyOf" not in json.dumps(team.model.requests[0].body["tools"])
    assert refused == 'No stock.\n{"code": 7}'


SERVER = """
from mcp.server.fastmcp import FastMCP, Image
from pydantic import BaseModel

server = FastMCP()

class Stock(BaseModel):
    pears: int

@server.tool()
def stock(config: str) -> Stock:
    return Stock(pears=len(config))

@server.tool()
def screenshot():
    return ["The shelf.", Image("shelf.png")]

server.run()
"""


async def test_the_model_sees_the_picture_and_the_data_of_a_server_built_on_the_sdk(team):
    team.soul(
        "orchestrator", f"mcp: {json.dumps({'shop': {'command': sys.executable, 'args': ['shop.py']}})}"
    )
    team.write("orchestrator/shop.py", SERVER)
    (team.folder / "souls/orchestrator/shelf.png").write_bytes(PNG)
    await team.start()

    await team.say("Go", [call("shop__stock", config="abc"), call("shop__screenshot")])

    assert json.loads(team.results[0]) == {"pears": 3}
    assert team.results[1].startswith("The shelf.\n[A picture")
    assert f"data:image/png;base64,{encoded(PNG)}" in json.dumps(team.model.requests[-1].messages)
