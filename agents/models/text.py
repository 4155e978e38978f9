"""The part of a model's text that is meant for the reader. Code is never touched."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

import regex

_THINKING = ("think", "thinking", "thought", "reasoning")
_TOKEN = re.compile(
    r"^[ \t]*(?P<fence>```+(?=[^`\n]*$)|~~~+)"
    r"|(?P<ticks>`+)"
    rf"|<(?P<slash>/?)(?P<tag>{'|'.join(_THINKING)}|tool_response|tool_call)>"
    r"|^[ \t]*<function=(?P<function>[\w.-]{1,64})>(?=\s*(?:<parameter=|</function>|\{))",
    re.MULTILINE,
)
_FUNCTION_END = re.compile(r"</function>(?:\s*</tool_call>)?")
_FENCE_END = re.compile(r"^[ \t]*(`+|~+)[ \t\r]*$", re.MULTILINE)
_SENTENCE_END = tuple(".!?。！？")
_COLONS = (":", "：")
_SENTENCE_GOES_ON = regex.compile(
    r"[ \t]+[\p{Ll}–—]|[.,;:)\"'”’，。、：）」]|[ \t]*(?:Tags?\b|标签|標籤|タグ|태그)"
)
_MORE_ON_THE_LINE = re.compile(r"[ \t]+\S")
_LIST_MARKER = re.compile(r"[ \t]*\d{1,3}\.[ \t]+")
_CALL_BEGINS = re.compile(r"\s*(?:\{(?![\w.…]+\})|<function=[\w.-]+>\s*(?:<parameter=|</function>))")
"""A placeholder such as `{...}` is no call."""
CUT_OFF = "*(The model's reply was cut off here, so this is incomplete.)*"


def well_formed(text: str) -> str:
    """Join the halves of an emoji that a stream split, and replace a lone half, which UTF-8 cannot hold."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def storable(text: str) -> str:
    """Postgres takes no NUL, and UTF-8 no lone surrogate."""
    return well_formed(text).replace("\0", "\ufffd")


def map_strings(change: Callable[[str], str], value: Any) -> Any:
    """Return a copy of a JSON value with `change` applied to each string in it, keys included."""
    if isinstance(value, dict):
        return {change(str(key)): map_strings(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(change, item) for item in value]
    return change(value) if isinstance(value, str) else value


def speaks_of_tags(text: str) -> bool:
    return any(f"{tag}>" in text for tag in _THINKING)


def split_reply(text: str, tools: Collection[str] = (), *, on_tags: bool = False) -> tuple[str, list[str]]:
    """Return the visible text, and each call: what a `<tool_call>` block held, or a `<function=…>` of `tools`.

    `on_tags` says that the talk is of these very tags, so that the reply is likely to mention them.
    """
    shown: list[str] = []
    calls: list[str] = []
    quoted: set[str] = set()
    position = 0
    while token := next(_tags(text, position, tools), None):
        is_first = position == 0
        shown.append(text[position : token.start()])
        if token["function"]:
            # Qwen often leaves out the `<tool_call>` before it.
            closing = _FUNCTION_END.search(text, token.end())
            position = closing.end() if closing else len(text)
            calls.append(text[token.start() : position])
            continue
        tag, position = token["tag"], token.end()
        if on_tags and is_first and token["slash"] and tag in _THINKING and not _stands_apart(text, token):
            shown.append(token[0])
            continue
        # Where a block's opening is part of the text, so is its end.
        if (token["slash"] and tag in quoted) or _is_mentioned(text, token):
            shown.append(token[0])
            if not token["slash"]:
                quoted.add(tag)
        elif token["slash"]:
            # Some chat templates open the thought themselves, so that only its end is in the reply.
            if tag in _THINKING and is_first:
                shown.clear()
        elif tag != "tool_response":
            end = _block_end(text, token)
            if tag == "tool_call":
                calls.append(text[position:end])
            position = end + len(f"</{tag}>")
    return "".join([*shown, text[position:]]).strip(), calls


def marked_as_cut(text: str) -> str:
    fence = next((token["fence"] for token in _outside_code(text, 0) if token["fence"]), "")
    return f"{text}\n{fence}".rstrip() + f"\n\n{CUT_OFF}"


def _block_end(text: str, opening: re.Match[str]) -> int:
    """Return where a block's closing tag is. A thought may mention that tag before it ends."""
    first = text.find(f"</{opening['tag']}>", opening.end())
    if first < 0:
        return len(text)
    next_block = text.find(opening[0], first)
    for tag in _TOKEN.finditer(text, first, len(text) if next_block < 0 else next_block):
        if tag["slash"] and tag["tag"] == opening["tag"] and not _is_mentioned(text, tag):
            return tag.start()
    return first


def _stands_apart(text: str, tag: re.Match[str]) -> bool:
    """Tell whether a tag ends a paragraph in the way that chat templates end a thought."""
    return text.startswith("\n\n", tag.end()) and not text.endswith((" ", "\n\n"), 0, tag.start())


def _is_mentioned(text: str, tag: re.Match[str]) -> bool:
    """Tell whether a tag is a word of a sentence. Markup starts or ends a line, or touches the text beside it.

    In doubt it is a word: a thought that is shown costs less than an answer that is lost.
    """
    earlier = text[max(tag.start() - 200, 0) : tag.start()]
    before = earlier.rpartition("\n")[2]
    after = text[tag.end() : tag.end() + 200]
    if not tag["slash"] and _CALL_BEGINS.match(after):
        return False
    if _SENTENCE_GOES_ON.match(after):
        if tag["slash"] or earlier.strip():
            return True
        # A thought at the start may begin with a small letter too. Then a new sentence follows its end.
        _, closed, rest = text.partition(f"</{tag['tag']}>")
        return not closed or bool(_SENTENCE_GOES_ON.match(rest))
    if earlier.rstrip().endswith(_COLONS) and (tag["slash"] or tag["tag"] in _THINKING):
        return True
    if not before.strip():
        return bool(tag["slash"] and not earlier.strip() and _MORE_ON_THE_LINE.match(after))
    in_quotes = before.count('"') % 2 and after.partition("\n")[0].count('"') % 2
    if in_quotes or _LIST_MARKER.fullmatch(before):
        return True
    if before[-1].isspace() and _MORE_ON_THE_LINE.match(after):
        return True
    if before.rstrip().endswith(_SENTENCE_END):
        return False
    glued_to_a_word = before[-1].isascii() and (
        before[-1].isalnum() or (before[-1] != " " and after[:1].isupper())
    )
    ends_a_paragraph = not before[-1].isspace() and after.startswith("\n")
    return not (glued_to_a_word or ends_a_paragraph)


def _tags(text: str, position: int, tools: Collection[str]) -> Iterator[re.Match[str]]:
    return (token for token in _outside_code(text, position) if token["tag"] or token["function"] in tools)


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
