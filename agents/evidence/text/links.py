"""Links, in each form that a chat makes clickable, and citations by number."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.utils import unescapeAll
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_inline import StateInline

from agents.documents.pages import SCHEME
from agents.evidence.urls import url_key

WORKSPACE_URLS = ("sandbox:/", "file:///workspace/")
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""The scripts in which the next word may follow an address with no space: Thai, Japanese, Chinese and Korean."""
_BARE = re.compile(
    r"""(?:(?:https?|ftp|(?<![a-z])[a-z]{0,10})(?:\\?:|&\#0*58;|&\#x0*3a;|&colon;)(?:\\?/){2}(?=[\w\[%&\\/])
    |(?<![a-z0-9À-ž./@-])(?:www\.(?=\w)|(?-i:(?:[a-z0-9-]{1,63}\.){1,5}(?:com|org|net|gov|edu|io|dev|gg))/(?=\w)))
    (?:\[[0-9a-f:]+\])?(?:[^\s<>"“”`|\[\]\ue000\u3000-\u3004\u3008-\u3011\uff01-\uff0f\uff1a-\uff1f]|\[\w*\](?==))*""",
    re.IGNORECASE | re.VERBOSE,
)
_NEXT_WORD = re.compile(rf"(?<=[A-Za-z0-9)])[.,;:!?]?[{_UNSPACED}]")
_SLACK = re.compile(r"<([a-z][a-z0-9+.-]{1,20}:[^\s<>|]+)\|([^<>\n]*)>", re.IGNORECASE)
_NUMBERS = re.compile(r"\[\^?(\d{1,3}(?: ?[,;–-] ?\^?\d{1,3}){0,20})\](?!\((?!unverified))")
_NUMBER_LABEL = re.compile(r"\\?\[?\^?\d{1,3}\\?\]|\^\d{1,3}|\d{1,2}")
_SCHEME = re.compile(r"[a-z][a-z0-9+-]*:", re.IGNORECASE)
_SITE = re.compile(r"(?:[a-z0-9-]{1,63}\.){1,5}(?:com|org|gov|edu)")


@dataclass(frozen=True)
class Link:
    start: int
    end: int
    url: str
    """Empty for a citation such as `[1]`, whose `label` holds its numbers."""
    label: str
    form: Literal["named", "bare", "number"]

    @cached_property
    def keys(self) -> list[str]:
        """An address with no scheme may stand for either."""
        if self.is_document:
            return [self.url]
        if _SCHEME.match(self.url):
            return [url_key(self.url)]
        return [url_key(scheme + self.url.lstrip("/")) for scheme in ("https://", "http://")]

    @property
    def is_document(self) -> bool:
        """It stands for a file's name and pages, and leads nowhere in a chat."""
        return self.url.startswith(SCHEME)

    @property
    def host(self) -> str:
        return self.keys[0].partition("//")[2].split("/")[0].split("?")[0].rpartition("@")[2]

    @property
    def shows_address(self) -> bool:
        return bool(_BARE.search(self.label) or _SITE.fullmatch(self.label))

    @property
    def misleads(self) -> bool:
        """Its label shows an address that is not its target or the start of it."""
        shown = bare(self.label) or [Link(0, 0, site, "", "bare") for site in _SITE.findall(self.label)]
        target = re.sub(r"^\w+://(www\.)?", "", self.keys[0])
        return self.shows_address and not all(
            f".{self.host}".endswith("." + link.host.removeprefix("www."))
            and re.sub(r"^\w+://(www\.)?", "", url_key(link.keys[0].removesuffix("%E2%80%A6"))) in target
            for link in shown
        )


def bare(text: str, known: Collection[str] = ()) -> list[Link]:
    """Find the plain addresses. One that runs into unspaced words ends where that makes it a `known` key."""
    found, position = [], 0
    while match := _BARE.search(text, position):
        retrieved = (link for link in _readings(match) if any(key in known for key in link.keys))
        found.append(next(retrieved, None) or _trimmed(match.start(), _NEXT_WORD.split(match[0])[0]))
        position = found[-1].end
    return found


def possible_keys(text: str) -> set[str]:
    """Return the keys that `bare` would look for in `known`."""
    return {key for match in _BARE.finditer(text) for link in _readings(match) for key in link.keys}


def _readings(match: re.Match[str]) -> list[Link]:
    """Return each address that may be meant, longest first, or none if it is clear where the address ends."""
    cuts = [letter.start() for letter in re.finditer(f"[{_UNSPACED}]", match[0][:500])][:40]
    return [_trimmed(match.start(), match[0][:cut]) for cut in [len(match[0]), *reversed(cuts)] if cuts]


def _trimmed(start: int, url: str) -> Link:
    end, surplus = len(url), url.count(")") - url.count("(")
    while url[end - 1] in ".,;:!?'’*_~\\" or (url[end - 1] == ")" and surplus > 0):
        end -= 1
        surplus -= url[end] == ")"
    return Link(start, start + end, unescapeAll(url[:end]), "", "bare")


def inline(
    parser: MarkdownIt, source: str, env: dict[str, Any], offset: int
) -> tuple[list[Link], list[tuple[int, int]]]:
    """The links and the code spans of one block, which begins at `offset`."""
    env.update(offset=offset, links=[], code=[])
    parser.inline.parse(source, parser, env, [])
    return env["links"], env["code"]


def record_positions(parser: MarkdownIt) -> None:
    """markdown-it keeps no position for what is inside a block, so its rules are made to note them."""
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.inline.ruler.before("link", "chat", _chat_forms)
    parser.inline.ruler.at("backticks", _code)
    for name in ("link", "image", "autolink"):
        parser.inline.ruler.at(name, _recording(getattr(rules_inline, name)))


def _code(state: StateInline, silent: bool) -> bool:
    start, count = state.pos, len(state.tokens)
    matched = rules_inline.backtick(state, silent)
    if len(state.tokens) > count and state.env["offset"] is not None:
        state.env["code"].append((state.env["offset"] + start, state.env["offset"] + state.pos))
    return matched


def _chat_forms(state: StateInline, silent: bool) -> bool:
    offset = state.env["offset"]
    if silent or state.linkLevel or offset is None:
        return False
    if match := _SLACK.match(state.src, state.pos, state.posMax):
        url, label = unescapeAll(match[1]), re.sub(r"[\[\]`\\]", "", match[2])
        link = Link(offset + match.start(), offset + match.end(), url, label, "named")
    elif match := _NUMBERS.match(state.src, state.pos, state.posMax):
        link = Link(offset + match.start(), offset + match.end(), "", match[1], "number")
    else:
        return False
    state.env["links"].append(link)
    state.pos = match.end()
    return True


def _recording(rule: RuleFuncInlineType) -> RuleFuncInlineType:
    def recorded(state: StateInline, silent: bool) -> bool:
        env, start, count = state.env, state.pos, len(state.tokens)
        offset, inner = env["offset"], len(env["links"])
        if rule is rules_inline.image:
            env["offset"] = None  # Its label is parsed as a text of its own, with other positions.
        matched = rule(state, silent)
        env["offset"] = offset
        if not matched or silent or offset is None:
            return matched
        token = next(token for token in state.tokens[count:] if token.type in ("link_open", "image"))
        url = str(token.attrs.get("href") or token.attrs.get("src") or "")
        if not (_SCHEME.match(url) or url.startswith(("//", "%5C", "/%5C")) or _BARE.match(url)):
            return True  # An anchor or a path in the workspace.
        if rule is rules_inline.autolink:
            env["links"].append(Link(offset + start, offset + state.pos, url, "", "bare"))
            return True
        opening = state.src.index("[", start)
        label = state.src[opening + 1 : state.md.helpers.parseLinkLabel(state, opening)]
        if env["links"][inner:] or (token.type == "image" and "[" in label):
            label = re.sub(r"[^\w ]", "", " ".join(part.content for part in state.tokens[count + 1 :]))
            del env["links"][inner:]
        form: Literal["named", "number"] = "number" if _NUMBER_LABEL.fullmatch(label) else "named"
        env["links"].append(Link(offset + start, offset + state.pos, url, label, form))
        return True

    return recorded
