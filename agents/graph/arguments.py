"""A call's arguments for the person who has to approve it. No two different calls look the same."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import regex

INDENT = "  "
GUTTER = "│ "
"""It starts each line of a longer text, so that no line can pass for another argument."""
_UNSEEN = regex.compile(
    r"""(?V1)
    (?<=[[\p{L}\p{M}\p{Extended_Pictographic}\p{Emoji_Modifier}]--\p{ASCII}])
    [\u200c\u200d](?=[[\p{L}\p{M}\p{Extended_Pictographic}]--\p{ASCII}--\p{DI}])(*SKIP)(*FAIL)
    |(?<=[\p{Emoji}--\p{ASCII}])\ufe0f(*SKIP)(*FAIL)
    |[[\p{C}\p{Z}\p{DI}\u2800⟨]--\x20]""",
    regex.VERBOSE,
)
"""What does not show, but for the joiners and selectors that Persian, Indic scripts and emoji need."""
_NAMES = {"\t": "tab", "\r": "CR", "\n": "LF"}
_LOOKS_LIKE_ANOTHER_TYPE = re.compile(
    r"""-?\d+(\.\d+)?(e[-+]?\d+)?|true|false|null|NaN|-?Infinity|\[\]|\{\}|(["│ ]|- ).*|.*[ :]|-?""",
    re.DOTALL,
)
_PLAIN_NAME = re.compile(r"[\w$@][\w$@./-]*")


def readable(arguments: Mapping[str, Any]) -> str:
    """Give an outline, indented as code so that nothing in it is taken for Markdown, a link or a mention."""
    return "\n".join(f"    {line}" for line in _lines(arguments))


def _lines(value: Mapping[str, Any] | list[Any]) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            first, *rest = _block(item) or [_item(item)]
            yield f"- {first}"
            yield from (INDENT + line for line in rest)
        return
    for name, item in value.items():
        label = _spelt_out(name) if _PLAIN_NAME.fullmatch(name) else _quoted(name)
        if block := _block(item):
            yield f"{label}:"
            yield from (INDENT + line for line in block)
        else:
            yield f"{label}: {_scalar(item)}"


def _block(value: Any) -> list[str]:
    """Give the lines of a value that needs lines of its own, and otherwise none."""
    if isinstance(value, str) and "\n" in value:
        return [(GUTTER + _with_end_shown(_spelt_out(line))).rstrip() for line in value.split("\n")]
    return list(_lines(value)) if isinstance(value, dict | list) else []


def _scalar(value: Any) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    return f'"{_spelt_out(value)}"' if _LOOKS_LIKE_ANOTHER_TYPE.fullmatch(value) else _spelt_out(value)


def _item(value: Any) -> str:
    """In a list, a text with a colon could pass for a name and its value."""
    return _quoted(value) if isinstance(value, str) and ": " in value else _scalar(value)


def _quoted(text: str) -> str:
    return '"' + _spelt_out(text).replace('"', "⟨U+0022⟩") + '"'


def _with_end_shown(line: str) -> str:
    kept = line.rstrip(" ")
    return kept + "⟨space⟩" * (len(line) - len(kept))


def _spelt_out(text: str) -> str:
    return _UNSEEN.sub(lambda match: f"⟨{_NAMES.get(match[0]) or f'U+{ord(match[0]):04X}'}⟩", text)
