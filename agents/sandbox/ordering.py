"""Finds a tool call's place among the calls of its step that use the workspace, so that they keep their order."""

from langgraph.prebuilt import ToolRuntime

from agents.sandbox.config import TOOL_NAMES

ORDERED_TOOLS = (*TOOL_NAMES, "open_repo", "install_packages", "open_pull_request", "read_pull_request")


def position_in_step(runtime: ToolRuntime) -> tuple[str, list[str]]:
    """Identify this call, and the sandbox's calls that the model made before it in the same message."""
    messages = runtime.state.get("messages", []) if isinstance(runtime.state, dict) else []
    for message in reversed(messages):
        ids = [call["id"] for call in getattr(message, "tool_calls", ()) if call["name"] in ORDERED_TOOLS]
        if runtime.tool_call_id in ids:
            *earlier, this = (f"{message.id}:{one}" for one in ids[: ids.index(runtime.tool_call_id) + 1])
            return this, earlier
    return "", []
