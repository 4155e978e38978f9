"""Results that the protocol's own models refuse, and that still say something."""

import pytest

from agents.tools.mcp_result import ToolResult, to_message

LONG = "word " * 1000


@pytest.mark.parametrize(
    ("result", "read"),
    [
        ({"content": None, "structuredContent": {"a": 1}, "isError": None}, '{"a": 1}'),
        ({"toolResult": {"a": 1}}, '{"a": 1}'),
        ({"content": "Done."}, "Done."),
        ({"content": {"type": "text", "text": "Done."}}, "Done."),
        ({"content": [{"type": "text", "text": LONG, "annotations": {"priority": 5}}]}, LONG),
        (
            {"content": [{"type": "resource", "resource": {"uri": "a.txt", "text": LONG}}]},
            f"[The resource a.txt holds:]\n{LONG}",
        ),
        (
            {"content": [{"type": "resource", "resource": {"uri": "a.txt", "blob": "SGk="}}]},
            "[The resource a.txt (no type):]\nHi",
        ),
    ],
    ids=["nulls", "first draft", "bare text", "lone part", "annotation", "text by name", "blob by name"],
)
async def test_a_result_with_a_slip_is_read_in_full(result, read):
    message = await to_message(ToolResult.model_validate(result), str)
    assert (message.content, message.status) == (read, "success")
