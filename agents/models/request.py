"""A request to a model, and how it is adapted when the model refuses a part of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from langchain_core.messages import AIMessage, BaseMessage

from agents.models.faults import Fault, Kind

FEWEST_OUTPUT_TOKENS = 1000
"""A balance that pays for less than this counts as no credit."""


class Adaptation(StrEnum):
    """A change to a request that some servers need. The values are stored in checkpoints."""

    RESPONSES_API = "responses_api"
    NO_TEMPERATURE = "no_temperature"
    NO_TOOL_CHOICE = "no_tool_choice"
    MAX_COMPLETION_TOKENS = "max_completion_tokens"
    NO_MAX_TOKENS = "no_max_tokens"
    NO_STREAM_OPTIONS = "no_stream_options"
    NO_STREAM = "no_stream"
    REPLY_AFTER_RESULTS = "reply_after_results"
    EMPTY_REASONING = "empty_reasoning"
    PLACEHOLDER_SIGNATURE = "placeholder_signature"
    NO_PICTURES = "no_pictures"
    STRING_CONTENT = "string_content"


_ASKED_FOR_BY = {
    Adaptation.RESPONSES_API: r"v1/responses",
    Adaptation.NO_TEMPERATURE: r"temperature",
    Adaptation.NO_TOOL_CHOICE: r"tool.?choice",
    Adaptation.MAX_COMPLETION_TOKENS: r"use .{0,2}max_completion_tokens",
    Adaptation.NO_MAX_TOKENS: r"max.?(completion|output|new)?.?tokens|in the (output|completion)|output tokens",
    Adaptation.NO_STREAM_OPTIONS: r"stream_options",
    Adaptation.NO_STREAM: r"(to|with|support) stream|\bstream(ing)?\W{1,3}(is )?(not |un)supported",
    Adaptation.REPLY_AFTER_RESULTS: r"after role .{0,2}tool|must alternate",
    Adaptation.EMPTY_REASONING: r"reasoning_content.{0,40}(passed back|missing)|missing .{0,2}reasoning_content",
    Adaptation.PLACEHOLDER_SIGNATURE: r"missing a .?thought_signature",
    Adaptation.NO_PICTURES: r"image|\bvision|multi-?modal",
    Adaptation.STRING_CONTENT: r"content.{0,60}(be a|expected a|valid|not in) .{0,2}string",
}
"""The words of a refusal that call for each adaptation. The first match is tried first."""
_AFFORDABLE = re.compile(r"can only afford (\d{1,9})")


@dataclass(frozen=True)
class Request:
    name: str
    """The model, as `provider:name`."""
    messages: Sequence[BaseMessage]
    tools: Sequence[dict[str, Any]] = ()
    tool_choice: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    adaptations: frozenset[Adaptation] = frozenset()
    reasoning_from: int = 0
    """The messages before this index are sent without their reasoning."""

    @property
    def provider(self) -> str:
        return self.name.partition(":")[0]

    @property
    def model(self) -> str:
        return self.name.partition(":")[2]

    def with_earlier_adaptations(self) -> Self:
        """Adapt the request as the job's last one was, so that it extends it and is not refused again."""
        request = self
        for index, message in enumerate(self.messages):
            if self.wrote(message):
                for adaptation in message.response_metadata.get("adaptations", ()):
                    request = request._with(Adaptation(adaptation))
                if message.response_metadata.get("reasoning_dropped"):
                    request = replace(request, reasoning_from=index)
        return request

    def reply_metadata(self) -> dict[str, Any]:
        """Return what the reply has to carry for `with_earlier_adaptations`."""
        metadata: dict[str, Any] = {"model_name": self.name}
        if self.adaptations:
            metadata["adaptations"] = sorted(map(str, self.adaptations))
        if self.reasoning_from == len(self.messages):
            metadata["reasoning_dropped"] = True
        return metadata

    def wrote(self, message: BaseMessage) -> bool:
        """Tell whether the message is a reply of this request's model."""
        return isinstance(message, AIMessage) and message.response_metadata.get("model_name") == self.name

    def without_rejected_option(self, fault: Fault) -> Self | None:
        """Return the request changed as the refusal asks, or None if nothing is left to change."""
        if affordable := _AFFORDABLE.search(fault.detail):
            # The balance falls while other calls run, so a tenth is kept in hand.
            tokens = int(affordable[1]) * 9 // 10
            lowers = FEWEST_OUTPUT_TOKENS <= tokens < (self.max_tokens or tokens + 1)
            return replace(self, max_tokens=tokens) if lowers else None
        if fault.kind in (Kind.BUSY, Kind.GARBLED, Kind.KEY, Kind.CREDIT, Kind.LIMIT, Kind.TOOLS_OFF):
            return None
        for adaptation, wording in _ASKED_FOR_BY.items():
            if self._can_take(adaptation) and re.search(wording, fault.detail, re.IGNORECASE):
                return self._with(adaptation)
        # Gateways often hide the cause, so what a request can do without goes in turn.
        signed = any(self.wrote(m) and m.additional_kwargs for m in self.messages[self.reasoning_from :])
        if fault.kind is Kind.REFUSED and signed:
            return replace(self, reasoning_from=len(self.messages))
        if (fault.kind is Kind.REFUSED or fault.status == 413) and self._can_take(Adaptation.NO_PICTURES):
            return self._with(Adaptation.NO_PICTURES)
        # Groq counts the longest reply against the minute's quota, and answers 413.
        if fault.status == 413 and self._can_take(Adaptation.NO_MAX_TOKENS):
            return self._with(Adaptation.NO_MAX_TOKENS)
        return None

    def _can_take(self, adaptation: Adaptation) -> bool:
        match adaptation:
            case _ if adaptation in self.adaptations:
                return False
            case Adaptation.RESPONSES_API:
                return self.provider in ("openai", "azure_openai")
            case Adaptation.NO_TEMPERATURE:
                return self.temperature is not None
            case Adaptation.NO_TOOL_CHOICE:
                return self.tool_choice is not None
            case Adaptation.NO_PICTURES:
                return any(
                    is_picture(block)
                    for message in self.messages
                    if isinstance(message.content, list)
                    for block in message.content
                )
        return True

    def _with(self, adaptation: Adaptation) -> Self:
        request = replace(self, adaptations=self.adaptations | {adaptation})
        match adaptation:
            case Adaptation.NO_TEMPERATURE:
                return replace(request, temperature=None)
            case Adaptation.NO_TOOL_CHOICE:
                return replace(request, tool_choice=None)
            case Adaptation.NO_MAX_TOKENS:
                return replace(request, max_tokens=None)
        return request


def is_picture(block: str | dict[str, Any]) -> bool:
    return isinstance(block, dict) and block.get("type") == "image_url"
