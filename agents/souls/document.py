"""A Markdown file with YAML front matter, read so that each value knows its line."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from agents.souls.problems import Problems

LARGEST = 200_000
"""The most bytes that a file may have."""
LARGEST_FRONT_MATTER = 20_000
MOST_VALUES = 2_000
"""The most values that front matter may have, with each alias expanded."""
DEEPEST = 10

Where = tuple[str | int, ...]

_BACKSLASH = "put single quotes around a value that holds a backslash"
_PLAIN_DESCRIPTION = re.compile(
    r"""^description[ ]*:[ \t]*+(?!["'>|]|\#[ ])(\S.*(?:\n++[ ]++\S.*)*)""", re.IGNORECASE | re.MULTILINE
)


class Unreadable(Exception):
    def __init__(self, line: int, text: str) -> None:
        self.line, self.text = line, text


@dataclass
class Document:
    path: Path
    problems: Problems
    values: dict[str, Any] = field(default_factory=dict)
    body: str = ""
    body_line: int = 1
    lines: dict[Where, int] = field(default_factory=dict)

    def complain(self, where: Where, text: str) -> None:
        self.problems.add(self.path, self.line(where), text)

    def warn(self, where: Where, text: str) -> None:
        self.problems.warn(self.path, self.line(where), text)

    def rename(self, key: str, new_key: str) -> None:
        """Move a value to another key. It keeps its lines."""
        self.values[new_key] = self.values.pop(key)
        self.lines |= {(new_key, *where[1:]): line for where, line in self.lines.items() if where[0] == key}

    def line(self, where: Where) -> int:
        """Give the line of this value, or of the nearest one that holds it."""
        while where and where not in self.lines:
            where = where[:-1]
        return self.lines.get(where, 1)


def read_document(
    path: Path,
    text: str,
    problems: Problems,
    *,
    first_key: str = "description",
    tidy: Callable[[str], str] = str,
) -> Document | None:
    """Parse a file's text. `tidy` rewrites the front matter before YAML reads it, and keeps its lines."""
    document = Document(path, problems)
    try:
        _fill(document, text, first_key, tidy)
    except Unreadable as error:
        problems.add(path, error.line, error.text)
        return None
    return document


def read_text(path: Path) -> str:
    if not path.is_file():
        raise Unreadable(1, "this is not a file")
    if path.stat().st_size > LARGEST:
        raise Unreadable(1, f"the file is larger than {LARGEST:,} bytes; shorten it")
    advice = "the file is not UTF-8 text (it may be UTF-16, ANSI or binary); save it as UTF-8"
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise Unreadable(error.object.count(b"\n", 0, error.start) + 1, advice) from error
    if "\0" in text:
        raise Unreadable(1, advice)
    return text


def _fill(document: Document, text: str, first_key: str, tidy: Callable[[str], str]) -> None:
    lines = [line.rstrip() for line in text.split("\n")]
    start = next((number for number, line in enumerate(lines) if line.strip()), 0)
    if lines[start].strip() != "---":
        raise Unreadable(start + 1, f"the file must begin with `---`, then `{first_key}: …`, then `---`")
    end = next((n for n in range(start + 1, len(lines)) if lines[n] == "---"), None)
    if end is None:
        raise Unreadable(
            start + 1, "the front matter is never closed; add a line of `---` after the last key"
        )
    # Text copied from a web page brings no-break spaces, which YAML does not take for spaces.
    front = "\n".join(lines[start + 1 : end]).replace("\xa0", " ") + "\n"
    if len(front) > LARGEST_FRONT_MATTER:
        raise Unreadable(start + 1, f"the front matter is longer than {LARGEST_FRONT_MATTER:,} characters")
    document.body, document.body_line = "\n".join(lines[end + 1 :]).strip(), end + 1
    document.values = _Reader(document, _PLAIN_DESCRIPTION.sub(_quoted, tidy(front)), start + 2).read()


def _quoted(description: re.Match[str]) -> str:
    """A description is a sentence, so `: ` and `#channel` are part of it. The line count stays the same."""
    text = " ".join(description[1].partition(" # ")[0].split())
    return f"description: {json.dumps(text, ensure_ascii=False)}" + "\n" * description[1].count("\n")


@lru_cache(maxsize=4096)
def _compose(source: str, first_line: int) -> yaml.Node | None:
    """Parse front matter into nodes, which callers must not change. Composing recurses, so depth is checked first."""
    depth = 0
    for event in yaml.parse(source, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > DEEPEST:
            line = event.start_mark.line if event.start_mark else 0
            raise Unreadable(first_line + line, f"nested more than {DEEPEST} deep")
    root: yaml.Node | None = yaml.compose(source, yaml.SafeLoader)
    return root


class _Reader:
    """Scalars stay text for the model to convert, so `no` and a long numeric id survive as written."""

    def __init__(self, document: Document, source: str, first_line: int) -> None:
        self.document, self.source, self.first_line = document, source, first_line
        self.count = 0

    def read(self) -> dict[str, Any]:
        try:
            root = _compose(self.source, self.first_line)
        except yaml.MarkedYAMLError as error:
            raise self.explained(error) from error
        except yaml.reader.ReaderError as error:
            line = self.first_line + self.source.count("\n", 0, error.position)
            raise Unreadable(line, "there is a control character here; remove it") from error
        except (ValueError, OverflowError) as error:
            raise Unreadable(
                self.first_line, f"bad YAML (an escape that is no character); {_BACKSLASH}"
            ) from error
        values = self.value(root, ()) if root else {}
        if not isinstance(values, dict):
            raise Unreadable(self.first_line, "the front matter must be lines of `key: value`")
        return values

    def explained(self, error: yaml.MarkedYAMLError) -> Unreadable:
        unclosed = error.context and re.search("flow|quoted|simple key", error.context)
        mark = error.context_mark if unclosed else error.problem_mark
        number = mark.line if mark else 0
        line = "".join(self.source.split("\n")[number : number + 1])
        if "\t" in line:
            advice = "use spaces, not tabs"
        elif "escape" in str(error.problem):
            advice = _BACKSLASH
        elif unclosed and "simple key" not in unclosed[0]:
            advice = "close the bracket or quote, and put quotes around values that hold punctuation"
        else:
            advice = "write `key: value` with a space, check the indent, and quote a value that holds `: `"
        return Unreadable(self.first_line + number, f"bad YAML ({error.problem}); {advice}")

    def value(self, node: yaml.Node, where: Where) -> Any:
        line = self.document.lines.setdefault(where, self.first_line + node.start_mark.line) if where else 1
        self.count += 1
        if self.count > MOST_VALUES or len(where) > DEEPEST:
            limits = f"{MOST_VALUES:,} values or {DEEPEST} levels"
            raise Unreadable(line, f"the front matter has more than {limits}, with its aliases expanded")
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*where, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, where)
        after = self.source[node.end_mark.index : node.end_mark.index + 40]
        if re.match(r" +#\w", after) and (not node.value or where[:1] == ("examples",)):
            self.document.complain(where, "`#` starts a comment in YAML; put quotes around the value")
        if node.tag.endswith(":null"):
            return None
        # No model gives `options` their types when a pattern reads them straight from the soul.
        if where[:1] == ("options",) and not getattr(node, "style", None) and _is_literal(node.value):
            return json.loads(node.value)
        return node.value

    def mapping(self, node: yaml.MappingNode, where: Where) -> dict[str, Any]:
        ours = where in ((), ("options",)) or (where[0] == "mcp" and len(where) == 2)
        result = {}
        for key_node, value_node in node.value:
            line = self.first_line + key_node.start_mark.line
            if not isinstance(key_node, yaml.ScalarNode):
                raise Unreadable(line, "a key must be a word; put quotes around a value that starts with `{`")
            key = re.sub("[- ]", "_", key_node.value.lower()) if ours else key_node.value
            if first := self.document.lines.get((*where, key)):
                self.document.problems.add(
                    self.document.path, line, f"`{key}` is already set on line {first}"
                )
                continue
            self.document.lines[*where, key] = line
            value = self.value(value_node, (*where, key))
            if value is not None or not ours:
                result[key] = value
        return result


def _is_literal(text: str) -> bool:
    return bool(re.fullmatch(r"true|false|-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]+)?", text))
