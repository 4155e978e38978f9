"""Asks a model: within the turn's budget, through transient faults, and on to the fallbacks."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from agents.context import current_job, current_turn
from agents.models.backoff import Backoff
from agents.models.completions import CompletionsClient
from agents.models.config import ModelConfig
from agents.models.errors import ModelFailed, TooLong
from agents.models.faults import RETRY_WINDOW, Fault, Kind
from agents.models.langchain_clients import LangChainClients
from agents.models.prices import estimate_cost
from agents.models.reply import RawReply, normalise_reply, token_usage
from agents.models.request import Adaptation, Request
from agents.seam import ModelUnavailable, Usage
from agents.telemetry.spans import Span, model_span, note_reply, note_usage

log = logging.getLogger(__name__)

HEAD_START = 1.0
"""Seconds that each model has over the next fallback: time for a quick retry, so a blip changes no model."""
USELESS_RETRIES = 2
LONGEST_WAIT = 300
"""Seconds for which a call obeys `Retry-After` when its turn cannot be parked."""
CHARGE_SECONDS = 2
"""Seconds that a stop waits for the unfinished call to be charged."""


@dataclass
class _Candidate:
    """One model's part in one `ask`."""

    request: Request
    backoff: Backoff
    due_at: float
    """The candidate that is due first is asked next."""
    not_before: float = 0
    useless_replies: int = 0

    def plan_retry(self, fault: Fault) -> bool:
        """Set up the next attempt, or return False if there is to be none."""
        if adapted := self.request.without_rejected_option(fault):
            self.request = adapted
            return True
        if fault.kind in (Kind.EMPTY, Kind.GARBLED):
            self.useless_replies += 1
            return self.useless_replies <= USELESS_RETRIES
        if fault.kind not in RETRY_WINDOW:
            return False
        pause = self.backoff.pause(RETRY_WINDOW[fault.kind], fault.retry_after)
        if pause is not None:
            self.due_at = self.not_before = time.monotonic() + pause
        return pause is not None


class Models:
    def __init__(self, config: ModelConfig) -> None:
        self.config = config
        self._completions = CompletionsClient(config)
        self._langchain = LangChainClients(config)

    def prepare(self, names: Sequence[str | None], temperature: float | None = None) -> None:
        """Build the clients now, so that a bad name stops start-up and no turn waits for an import."""
        for name in map(self.config.resolve, names):
            request = Request(name, (), temperature=temperature, max_tokens=self.config.output_tokens)
            if not self._speaks_completions(request):
                self._langchain.prepare(request)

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
        """Return the first usable reply of `names`: the soul's model (None for the default), then its fallbacks.

        `on_text` gets all the visible text so far, and starts again if the attempt does.
        Raises `ModelFailed`, `OverBudget`, or `ModelUnavailable` if the turn may wait for a transient fault.
        """
        config = self.config
        may_park = current_turn().may_wait and config.patience > config.quick_seconds
        patience = config.quick_seconds if may_park else min(config.patience, LONGEST_WAIT)
        models = list(dict.fromkeys(map(config.resolve, names)))
        waiting = []
        for place, name in enumerate(models):
            request = Request(name, messages, tools, tool_choice, temperature, config.output_tokens)
            due_at = time.monotonic() + place * HEAD_START
            waiting.append(_Candidate(request.with_earlier_adaptations(), Backoff(patience), due_at))
        faults: dict[str, Fault] = {}
        while waiting:
            candidate = min(waiting, key=lambda each: each.due_at)
            if (pause := candidate.not_before - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            started = time.monotonic()
            try:
                return await self.attempt(candidate.request, on_text)
            except Fault as fault:
                cause = f" ({type(fault.__cause__).__name__})" if fault.__cause__ else ""
                log.warning("Model %s failed: %s%s", candidate.request.name, fault, cause)
                faults[candidate.request.name] = fault
                hung = fault.kind in (Kind.SLOW, Kind.UNREACHABLE) and time.monotonic() - started > patience
                if (may_park and hung) or not candidate.plan_retry(fault):
                    waiting.remove(candidate)
        raise _failure({name: faults[name] for name in models}, may_park)

    async def attempt(self, request: Request, on_text: Callable[[str], None] | None) -> AIMessage:
        """Call one model once, on the turn's budget. Raises `Fault` or `OverBudget`."""
        await current_turn().budget.check()
        with model_span(request) as span:
            reply = RawReply(on_text)
            try:
                await self.send(request, reply)
            except asyncio.CancelledError:
                await self._charge_stopped(request, reply, span)
                raise
            except Fault as fault:
                # A refusal is free. A request that the model worked on is billed, whatever became of its reply.
                if reply.characters or reply.usage or (fault.kind is Kind.SLOW and not fault.status):
                    await self._charge(request, reply, span)
                raise
            if reply.characters or reply.usage or reply.finish_reason:
                await self._charge(request, reply, span)
            message = normalise_reply(reply, request)
            note_reply(span, message)
        if on_text and message.text:
            on_text(message.text)
        return message

    async def send(self, request: Request, reply: RawReply) -> None:
        """Fill in the reply, within the time for one attempt and on nobody's budget. Raises `Fault`."""
        client = self._completions if self._speaks_completions(request) else self._langchain
        try:
            async with asyncio.timeout(self.config.timeout):
                await client.send(request, reply)
        except TimeoutError as error:
            raise Fault(Kind.SLOW) from error

    async def close(self) -> None:
        await self._completions.close()
        await self._langchain.close()

    def _speaks_completions(self, request: Request) -> bool:
        if request.provider == "openai":
            return not self.config.on_openai_host and Adaptation.RESPONSES_API not in request.adaptations
        return request.provider == "openrouter"

    async def _charge(self, request: Request, reply: RawReply, span: Span) -> None:
        tokens = token_usage(reply, request)
        cost = estimate_cost(request, tokens, self.config) if reply.cost is None else reply.cost
        estimated = reply.cost is None and cost is not None
        usage = Usage(
            current_job().soul, request.name, tokens["input_tokens"], tokens["output_tokens"], cost, estimated
        )
        note_usage(span, request, reply, usage)
        await current_turn().budget.spend(usage)

    async def _charge_stopped(self, request: Request, reply: RawReply, span: Span) -> None:
        try:
            async with asyncio.timeout(CHARGE_SECONDS):
                await self._charge(request, reply, span)
        except Exception:
            # The stop has to go on, also when the database is away.
            log.warning("A stopped call of %s could not be charged", request.name, exc_info=True)


def _failure(faults: Mapping[str, Fault], may_park: bool) -> Exception:
    """Return the error for a call in which each model ended with one of these faults."""
    text = "\n".join(fault.explain(name) for name, fault in faults.items())
    if any(fault.kind is Kind.TOO_LONG for fault in faults.values()):
        return TooLong(text)
    waits = [fault.retry_after or 0 for fault in faults.values() if fault.kind in RETRY_WINDOW]
    if may_park and waits:
        return ModelUnavailable(text, min(waits) or None)
    return ModelFailed(text)
