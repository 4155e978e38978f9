"""A request's messages as they are sent: redacted, with alternating roles, and with only the model's own reasoning.

Each message is changed by what precedes it at most, so a longer conversation extends the shorter one.
"""

from collections.abc import Callable
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage

from agents.models.request import Adaptation, Request, is_picture
from agents.models.schemas import portable_name
from agents.models.text import map_strings, well_formed

NEEDS_CACHE_MARK = ("anthropic:", "openrouter:anthropic/", "openrouter:google/gemini", "openrouter:qwen/")
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
IMAGE_NOTE = "[A picture was here, but this model cannot see it. Say so if it matters to the answer.]"
TOOL_PICTURES_NOTE = "These pictures belong to the tool results above."
SEPARATOR = "\n\n"
"""It ends a user message that is merged with the next, since some chat templates join parts with nothing."""

Block = dict[str, Any]


def outgoing_messages(request: Request, redact: Callable[[str], str]) -> list[BaseMessage]:
    def clean(text: str) -> str:
        return redact(well_formed(text))

    messages: list[BaseMessage] = []
    tool_pictures: list[Block] = []
    for index, message in enumerate(request.messages):
        if tool_pictures and not isinstance(message, ToolMessage):
            _append(messages, HumanMessage([*tool_pictures, _text(TOOL_PICTURES_NOTE)]), request)
            tool_pictures.clear()
        if isinstance(message, AIMessage):
            keeps_reasoning = index >= request.reasoning_from and request.wrote(message)
            _append(messages, _assistant(message, clean, keeps_reasoning), request)
            continue
        blocks = _blocks(message, clean, request)
        if isinstance(message, ToolMessage):
            # Most APIs take only text in a result, so its pictures follow the step's results.
            *pictures, text = blocks
            tool_pictures += pictures
            messages.append(
                ToolMessage(text["text"], tool_call_id=message.tool_call_id, status=message.status)
            )
        elif isinstance(message, SystemMessage):
            messages.append(SystemMessage(_system_content(blocks, request)))
        else:
            # Anthropic refuses a blank text.
            blocks = [block for block in blocks if is_picture(block) or block["text"].strip()]
            _append(messages, HumanMessage([*blocks] or "(empty message)"), request)
    if tool_pictures:
        _append(messages, HumanMessage([*tool_pictures, _text(TOOL_PICTURES_NOTE)]), request)
    return [_simplified(message, request) for message in messages]


def _append(messages: list[BaseMessage], message: BaseMessage, request: Request) -> None:
    """Add a user's or the assistant's message so that the two roles take turns, and the user's is first."""
    last = messages[-1] if messages else None
    if isinstance(message, AIMessage):
        if not message.text.strip() and not message.tool_calls:
            return
        if isinstance(last, AIMessage):
            messages[-1] = message.model_copy(update={"content": last.text + SEPARATOR + message.text})
            return
        if last is None or isinstance(last, SystemMessage):
            messages.append(HumanMessage("(The thread begins with your message.)"))
    elif isinstance(last, HumanMessage):
        *earlier, end = _as_blocks(last)
        if not is_picture(end):
            end = _text(end["text"] + SEPARATOR)
        messages[-1] = HumanMessage([*earlier, end, *_as_blocks(message)])
        return
    elif isinstance(last, ToolMessage) and Adaptation.REPLY_AFTER_RESULTS in request.adaptations:
        messages.append(AIMessage("I have the results."))
    messages.append(message)


def _assistant(message: AIMessage, clean: Callable[[str], str], keeps_reasoning: bool) -> AIMessage:
    calls = [
        ToolCall(
            name=call["name"],
            args={portable_name(key): value for key, value in map_strings(clean, call["args"]).items()},
            id=call["id"],
        )
        for call in message.tool_calls
    ]
    opaque = dict(message.additional_kwargs) if keeps_reasoning else {}
    if "blocks" in opaque:
        opaque["blocks"] = [_clean_block(block, clean) for block in opaque["blocks"]]
    return AIMessage(clean(str(message.text)), tool_calls=calls, additional_kwargs=opaque)


def _clean_block(block: Any, clean: Callable[[str], str]) -> Any:
    """Redact the text and the arguments among a reply's own blocks. Its reasoning is signed, and stays as it is."""
    if isinstance(block, str):
        return clean(block)
    key = {"text": "text", "function_call": "arguments"}.get(block.get("type"))
    return block | {key: clean(block[key])} if key in block else block


def _blocks(message: BaseMessage, clean: Callable[[str], str], request: Request) -> list[Block]:
    """Return the message's texts and pictures. The last block is a text."""
    blocks = []
    for block in _as_blocks(message):
        if not is_picture(block):
            blocks.append(_text(clean(block.get("text", ""))))
        elif Adaptation.NO_PICTURES in request.adaptations:
            blocks.append(_text(IMAGE_NOTE))
        else:
            blocks.append(block)
    if not blocks or is_picture(blocks[-1]):
        blocks.append(_text(""))
    return blocks


def _system_content(blocks: list[Block], request: Request) -> str | list[str | Block]:
    text = SEPARATOR.join(block["text"] for block in blocks)
    return [_text(text) | CACHE_MARK] if text and request.name.startswith(NEEDS_CACHE_MARK) else text


def _simplified(message: BaseMessage, request: Request) -> BaseMessage:
    """Send a lone text as a string, which every server takes."""
    if not isinstance(message, HumanMessage) or isinstance(message.content, str):
        return message
    blocks = _as_blocks(message)
    if any(map(is_picture, blocks)):
        return message
    if len(blocks) == 1 or Adaptation.STRING_CONTENT in request.adaptations:
        return HumanMessage("".join(block["text"] for block in blocks))
    return message


def _as_blocks(message: BaseMessage) -> list[Block]:
    content = [message.content] if isinstance(message.content, str) else message.content
    return [_text(block) if isinstance(block, str) else block for block in content]


def _text(text: str) -> Block:
    return {"type": "text", "text": text}
