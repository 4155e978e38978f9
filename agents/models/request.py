"""A request to a model, and how it is fitted to what that model takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage

from agents.models.faults import Fault, Kind

NEEDS_CACHE_MARK = ("openrouter:anthropic/", "openrouter:google/gemini", "openrouter:qwen/")
IMAGE_NOTE = "[A picture was here, but this model cannot see it. Say so if it matters to the answer.]"
_CACHE = {"cache_control": {"type": "ephemeral"}}
_ABOUT_IMAGES = re.compile(r"image|vision|multi-?modal", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    name: str
    """`provider:name`."""
    messages: Sequence[BaseMessage]
    tools: Sequence[dict[str, Any]] = ()
    tool_choice: str | None = None
    temperature: float | None = None

    def prompt(self) -> list[BaseMessage]:
        messages = [_without_foreign_reasoning(message, self.name) for message in self.messages]
        if self.name.startswith(NEEDS_CACHE_MARK) and isinstance(messages[0], SystemMessage):
            messages[0] = _marked_for_cache(messages[0])
        return messages

    def options(self) -> dict[str, Any]:
        # The mark on the request as a whole caches the conversation so far, for the next step of a tool loop.
        options: dict[str, Any] = dict(_CACHE) if self.name.startswith("openrouter:anthropic/") else {}
        # Ollama has no tool_choice. The one way to stop its calls is to offer no tools.
        ollama = self.name.startswith("ollama:")
        if self.tools and not (ollama and self.tool_choice == "none"):
            options["tools"] = list(self.tools)
        if self.tools and self.tool_choice and not ollama:
            choice = "required" if self.tool_choice == "any" else self.tool_choice
            named = {"type": "function", "function": {"name": choice}}
            options["tool_choice"] = choice if choice in ("auto", "none", "required") else named
        return options

    def conceding(self, fault: Fault) -> "Request | None":
        """The same request without the part that the model refused, if it can do without that."""
        if self.temperature is not None and fault.kind is Kind.REFUSED and "temperature" in fault.detail:
            return replace(self, temperature=None)
        if self.tool_choice and re.search(r"tool.choice", fault.detail):
            return replace(self, tool_choice=None)
        if fault.kind is Kind.REFUSED or fault.status == 413 or _ABOUT_IMAGES.search(fault.detail):
            blind = [_without_images(message) for message in self.messages]
            if fault.kind is not Kind.BUSY and blind != list(self.messages):
                return replace(self, messages=blind)
        return None


def _marked_for_cache(system: BaseMessage) -> BaseMessage:
    """The first block is the stable prefix. What changes from turn to turn belongs after it."""
    if not system.content:
        return system
    first, *rest = [system.content] if isinstance(system.content, str) else system.content
    block = {"type": "text", "text": first} if isinstance(first, str) else first
    return system.model_copy(update={"content": [block | _CACHE, *rest]})


def _without_foreign_reasoning(message: BaseMessage, name: str) -> BaseMessage:
    """Reasoning is signed for the model that wrote it, and a fallback would refuse it."""
    signed = isinstance(message, AIMessage) and message.additional_kwargs
    if signed and message.response_metadata.get("model_name", name) != name:
        return message.model_copy(update={"additional_kwargs": {}})
    return message


def _without_images(message: BaseMessage) -> BaseMessage:
    if isinstance(message.content, str):
        return message
    blocks = [
        {"type": "text", "text": IMAGE_NOTE}
        if isinstance(block, dict) and block.get("type") in ("image", "image_url")
        else block
        for block in message.content
    ]
    return message.model_copy(update={"content": blocks})
