"""Takes a model through a tool call and its result, as `threadcrew doctor` does. No tool is run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from agents.models.client import Models
from agents.models.faults import Fault, Kind
from agents.models.prices import estimate_cost
from agents.models.reply import RawReply, normalise_reply, token_usage
from agents.models.request import Request
from agents.seam import Check

ECHO = {
    "type": "function",
    "function": {
        "name": "echo",
        "description": "Repeat a word.",
        "parameters": {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]},
    },
}
_OPENING = (
    SystemMessage("This is a test of your connection. Do only what is asked."),
    HumanMessage('Call the tool echo with the word "ready". Then say what it returned.'),
)


async def probe(models: Models, name: str, tools: Sequence[dict[str, Any]] = ()) -> Check:
    """Try the model `provider:name` with these tools on offer, with no retries and on nobody's budget."""
    label, config = f"model {name}", models.config
    offered = [ECHO, *(tool for tool in tools if tool["function"]["name"] != "echo")]
    request = Request(name, _OPENING, offered, max_tokens=config.output_tokens)
    step = ""
    try:
        request, first, _ = await _step(models, request)
        if not first.tool_calls:
            return Check(label, False, "It answers, but did not call a tool. Choose a model that can.")
        results = [ToolMessage("ready", tool_call_id=call["id"]) for call in first.tool_calls]
        step = "It called a tool, but failed when given the result. "
        request, _, raw = await _step(models, replace(request, messages=[*_OPENING, first, *results]))
    except Fault as fault:
        key = config.key(request.provider)
        words = config.redact(fault.detail.replace(key, "***") if key else fault.detail)
        said = f" It said: {' '.join(words.split())[:300]}" if fault.kind is Kind.REFUSED else ""
        return Check(label, False, step + fault.explain(name) + said)

    detail = f"calls a tool and reads its result, with the souls' {len(tools)} tools on offer"
    if request.reasoning_from:
        return Check(
            label,
            True,
            f"{detail}, but it refuses its own reasoning, so each step is sent twice",
            warning=True,
        )
    if raw.cost is None and estimate_cost(request, token_usage(raw, request), config) is None:
        detail += "; its price is not known, so only the token caps hold"
    return Check(label, True, detail)


async def _step(models: Models, request: Request) -> tuple[Request, AIMessage, RawReply]:
    """Return the request as the model accepted it, and the reply."""
    while True:
        raw = RawReply()
        try:
            await models.send(request, raw)
            return request, normalise_reply(raw, request), raw
        except Fault as fault:
            if not (adapted := request.without_rejected_option(fault)):
                raise
            request = adapted
