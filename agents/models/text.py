"""The part of a model's text that is meant for the reader. Code is never touched."""

import re
from collections.abc import Iterator

_THINKING = ("think", "thinking", "thought", "reasoning")
_TOKEN = re.compile(
    r"^[ \t]*(?P<fence>```+(?=[^`\n]*$)|~~~+)"
    r"|(?P<ticks>`+)"
    rf"|<(?P<slash>/?)(?P<tag>{'|'.join(_THINKING)}|tool_response|tool_call)>",
    re.MULTILINE,
)
_FENCE_END = re.compile(r"^[ \t]*(`+|~+)[ \t\r]*$", re.MULTILINE)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
CUT_OFF = "*(The model's reply was cut off here, so this is incomplete.)*"


def storable(text: str) -> str:
    """Postgres takes no NUL, and UTF-8 no lone surrogate."""
    return _UNSTORABLE.sub("\ufffd", text)


def split_reply(text: str) -> tuple[str, list[str]]:
    """The visible text, and what each `<tool_call>` block held."""
    shown: list[str] = []
    calls: list[str] = []
    position = 0
    while token := next(_tags(text, position), None):
        shown.append(text[position : token.start()])
        tag, position = token["tag"], token.end()
        if token["slash"]:
            # Some chat templates open the thought themselves, so that only its end is in the reply.
            if tag in _THINKING:
                shown.clear()
        elif tag != "tool_response":
            end = text.find(f"</{tag}>", position)
            if end < 0 and _in_a_sentence(text, token):
                return "".join([*shown, text[token.start() :]]).strip(), calls
            end = len(text) if end < 0 else end
            if tag == "tool_call":
                calls.append(text[position:end])
            position = end + len(f"</{tag}>")
    return "".join([*shown, text[position:]]).strip(), calls


def marked_as_cut(text: str) -> str:
    fence = next((token["fence"] for token in _outside_code(text, 0) if token["fence"]), "")
    return f"{text}\n{fence}".rstrip() + f"\n\n{CUT_OFF}"


def _in_a_sentence(text: str, tag: re.Match[str]) -> bool:
    """An opening tag that is never closed and stands among words is being talked about."""
    before = text[text.rfind("\n", 0, tag.start()) + 1 : tag.start()]
    return bool(before.strip()) and not text[tag.end() :].lstrip().startswith("{")


def _tags(text: str, position: int) -> Iterator[re.Match[str]]:
    return (token for token in _outside_code(text, position) if token["tag"])


def _outside_code(text: str, position: int) -> Iterator[re.Match[str]]:
    """Each tag outside code, and last the opening of a fenced block that never ends."""
    while token := _TOKEN.search(text, position):
        position = token.end()
        if fence := token["fence"]:
            end = next((end for end in _FENCE_END.finditer(text, position) if end[1].startswith(fence)), None)
            if not end:
                yield token
                return
            position = end.end()
        elif ticks := token["ticks"]:
            span = text[position : position + 500].partition("\n")[0]
            if ticks in span:
                position += span.index(ticks) + len(ticks)
        else:
            yield token
