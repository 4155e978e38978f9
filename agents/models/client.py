"""Ask a model: within the turn's budget, through passing faults, and on to the fallbacks."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from agents.context import current_job, current_turn
from agents.models.backoff import Backoff
from agents.models.config import ModelConfig
from agents.models.errors import ModelFailed, TooLong
from agents.models.faults import RETRY_WINDOW, Fault, Kind
from agents.models.providers import chat_model
from agents.models.reply import receive, tidied, tokens
from agents.models.request import Request
from agents.models.transport import Transport
from agents.seam import Check, SetupError, Usage

log = logging.getLogger(__name__)

HEAD_START = 1.0
"""Seconds that each model has over the next fallback: time for a quick retry, so a blip changes no model."""
USELESS_RETRIES = 2
_PROBE = {
    "type": "function",
    "function": {
        "name": "echo",
        "description": "Repeat a word.",
        "parameters": {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]},
    },
}


@dataclass
class _Candidate:
    """One model's part in one `ask`."""

    request: Request
    backoff: Backoff
    turn_at: float
    not_before: float = 0
    useless_replies: int = 0

    def tries_again(self, fault: Fault) -> bool:
        if smaller := self.request.conceding(fault):
            self.request = smaller
            return True
        if fault.kind in (Kind.EMPTY, Kind.GARBLED):
            self.useless_replies += 1
            return self.useless_replies <= USELESS_RETRIES
        if fault.kind not in RETRY_WINDOW:
            return False
        pause = self.backoff.pause(RETRY_WINDOW[fault.kind], fault.retry_after)
        if pause is not None:
            self.turn_at = self.not_before = time.monotonic() + pause
        return pause is not None


class Models:
    def __init__(self, config: ModelConfig) -> None:
        self.config = config
        self._transport = Transport()
        self._chats: dict[tuple[str, float | None], BaseChatModel] = {}

    def prepare(self, names: Sequence[str | None], temperature: float | None = None) -> None:
        """Build the clients now, so that a bad name stops start-up and no turn waits for an import."""
        for name in names:
            self._chat(self.config.resolve(name), temperature)

    async def ask(
        self,
        messages: Sequence[BaseMessage],
        *,
        names: Sequence[str | None],
        tools: Sequence[dict[str, Any]] = (),
        tool_choice: str | None = None,
        temperature: float | None = None,
        on_text: Callable[[str], None] | None = None,
    ) -> AIMessage:
        """The first usable reply of `names`: the soul's model (None for the default), then its fallbacks.

        `on_text` gets all the visible text so far, and starts again if the attempt does.
        Raises `ModelFailed` or `OverBudget`.
        """
        models = list(dict.fromkeys(map(self.config.resolve, names)))
        waiting = [
            _Candidate(
                Request(name, messages, tools, tool_choice, temperature),
                Backoff(self.config.patience),
                turn_at=time.monotonic() + place * HEAD_START,
            )
            for place, name in enumerate(models)
        ]
        faults: dict[str, Fault] = {}
        while waiting:
            candidate = min(waiting, key=lambda each: each.turn_at)
            if (pause := candidate.not_before - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            try:
                return await self.attempt(candidate.request, on_text)
            except Fault as fault:
                cause = f" ({type(fault.__cause__).__name__})" if fault.__cause__ else ""
                log.warning("Model %s failed: %s%s", candidate.request.name, fault, cause)
                faults[candidate.request.name] = fault
                if not candidate.tries_again(fault):
                    waiting.remove(candidate)
        too_long = any(fault.kind is Kind.TOO_LONG for fault in faults.values())
        raise (TooLong if too_long else ModelFailed)("\n".join(faults[name].explain(name) for name in models))

    async def check(self, name: str | None) -> Check:
        """Have the model call a tool, in one attempt and on nobody's budget."""
        try:
            name = self.config.resolve(name)
        except SetupError as error:
            return Check("model", False, str(error))
        label = f"model {name}"
        request = Request(name, [HumanMessage('Call the tool echo with the word "ready".')], [_PROBE])
        try:
            reply = tidied(await receive(self._chat(name, None), request, self.config.timeout, None), request)
        except Fault as fault:
            key = self.config.key(name.partition(":")[0])
            words = " ".join((fault.detail.replace(key, "***") if key else fault.detail).split())[:300]
            said = f" It said: {words}" if fault.kind is Kind.REFUSED else ""
            return Check(label, False, fault.explain(name) + said)
        if any(call["name"] == "echo" and "word" in call["args"] for call in reply.tool_calls):
            return Check(label, True, "answers and calls tools")
        return Check(label, False, "It answers, but did not call a tool. Choose a model that can.")

    async def close(self) -> None:
        await self._transport.aclose()

    async def attempt(self, request: Request, on_text: Callable[[str], None] | None) -> AIMessage:
        """One call of one model, on the turn's budget. Raises `Fault` or `OverBudget`."""
        budget = current_turn().budget
        await budget.check()
        reply = await receive(
            self._chat(request.name, request.temperature), request, self.config.timeout, on_text
        )
        used, cost = tokens(reply, request), _cost(reply)
        await budget.spend(
            Usage(current_job().soul, request.name, used["input_tokens"], used["output_tokens"], cost)
        )
        message = tidied(reply, request)
        if on_text and message.text:
            on_text(message.text)
        return message

    def _chat(self, name: str, temperature: float | None) -> BaseChatModel:
        if (name, temperature) not in self._chats:
            self._chats[name, temperature] = chat_model(name, temperature, self.config, self._transport)
        return self._chats[name, temperature]


def _cost(reply: AIMessage) -> float | None:
    facts = reply.response_metadata
    cost = facts.get("cost", (facts.get("token_usage") or {}).get("cost"))
    cost = facts.get("costs", [cost])[-1]
    return float(cost) if isinstance(cost, int | float) else None
