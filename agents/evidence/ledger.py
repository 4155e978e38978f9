"""What the ledger holds that bears on one answer, and the form in which a check reports a fault."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from agents.evidence.code_lines import cites_unread_lines
from agents.evidence.lookup.pages import Page
from agents.evidence.text import links
from agents.evidence.text.links import Link
from agents.evidence.text.markdown import Edit
from agents.evidence.text.sentences import Sentence
from agents.seam import Run, Source, ToolOutput

_NUMBER = re.compile(r"-?\d{1,20}(?:\.\d{1,20})?(?:e[-+]\d\d)?")
_MOST_RESULTS = 100
_UNREAD = re.compile(r"n[o'’]t\b|\b(?:unable|fail|error|timed out|refus|block|will|[’']ll)", re.I)


@dataclass(frozen=True)
class Fault:
    message: str
    """For the author."""
    mark: Edit | None = None
    """For the reader, if the author does not put it right."""
    figures: tuple[str, ...] = ()
    """The figures that failed, as the author wrote them."""


@dataclass
class Evidence:
    """What the ledger holds that bears on one answer."""

    sources: dict[str, list[Source]]
    given: Sequence[str]
    runs: Sequence[Run]
    request: str = ""
    actions: Sequence[str] = ()
    """What was scheduled, remembered or otherwise done in this turn."""
    linked: Collection[str] = ()
    """The keys of links that stand on a page that was read, in a person's file or in a run's output."""
    outputs: Sequence[ToolOutput] = ()
    """What tools returned. It is among `given` too."""
    has_listed_schedules: bool = False
    """The author saw a list of schedules, whose days, times and requests are not on record."""
    passages: dict[str, list[str]] = field(default_factory=dict)
    """By source, the passages that backed a claim."""
    _pages: dict[str, list[Page]] = field(default_factory=dict)

    def key(self, link: Link) -> str | None:
        """The key under which the link was retrieved."""
        return next((key for key in link.keys if key in self.sources), None) if link.url else None

    def allows(self, link: Link) -> bool:
        if link.url.startswith("mailto:"):
            return any(link.url.removeprefix("mailto:") in text for text in self.given)
        if cites_unread_lines(link.url, self.sources.get(self.key(link) or "", [])):
            return False
        return bool(link.url) and bool(self.key(link) or self._given_keys.intersection(link.keys))

    def pages(self, key: str) -> list[Page]:
        """A search result and the page behind it are two texts under one key. The longest is first."""
        if key not in self._pages:
            texts = {source.text: source.title for source in self.sources[key]}
            self._pages[key] = [Page(text, texts[text]) for text in sorted(texts, key=len, reverse=True)]
        return self._pages[key]

    def cited_by(self, sentence: Sentence) -> dict[Page, str]:
        """Return the pages that cover a sentence, each with its key."""
        keys = filter(None, map(self.key, sentence.links or sentence.nearby))
        return {page: key for key in keys for page in self.pages(key)}

    def is_cited(self, sentence: Sentence) -> bool:
        """Return whether a sentence rests on a page, even one that nobody read, unless it says that it is unread."""
        allowed = any(map(self.allows, sentence.links))
        return bool(self.cited_by(sentence)) or (allowed and not _UNREAD.search(sentence.text))

    @cached_property
    def calculated(self) -> list[float]:
        """The latest results of `calculate`. An operator's own tool of that name may return anything."""
        texts = [output.text for output in self.outputs if output.tool == "calculate"][-_MOST_RESULTS:]
        return [abs(float(text)) for text in texts if _NUMBER.fullmatch(text)]

    @cached_property
    def own(self) -> Page:
        """What people wrote and what the sandbox printed."""
        return Page("\n".join([*self.given, *self.actions, *(run.output for run in self.runs)]))

    @cached_property
    def printed(self) -> Page:
        return Page("\n".join(run.output for run in self.runs))

    @cached_property
    def told(self) -> Page:
        """What people and tools wrote, apart from the request."""
        return Page("\n".join([*(text for text in self.given if text != self.request), *self.actions]))

    @cached_property
    def asked(self) -> Page:
        return Page(self.request)

    @cached_property
    def _given_keys(self) -> set[str]:
        text = "\n".join(self.given)
        found = links.bare(text) + links.bare(text.replace("](", "] ").replace(",http", " http"))
        sites = re.findall(r"(?<![\w@./-])(?:[a-z0-9-]{1,63}\.){1,5}[a-z]{2,12}(?:/[^\s<>|)]*)?", text)
        found += [Link(0, 0, site.rstrip(".,"), "", "bare") for site in sites]
        return {key for link in found for key in link.keys}.union(self.linked)
