"""An answer's links as they are posted, and the runtime's list of its sources."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from agents.documents.pages import SCHEME
from agents.evidence.code_lines import listed_url
from agents.evidence.documents import joined_by_document
from agents.evidence.ledger import Evidence, Fault
from agents.evidence.text import literal
from agents.evidence.text.links import WORKSPACE_URLS, Link
from agents.evidence.text.markdown import Edit
from agents.evidence.text.references import References

_LOCAL = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::\d+)?")
_MARK_FOLLOWS = re.compile(r"[ *_]*[(\[]unverified", re.IGNORECASE)
_PASSAGES = 5


class Sources:
    def __init__(self, text: str, references: References, evidence: Evidence) -> None:
        self.text, self.references, self.evidence = text, references, evidence
        keys = dict.fromkeys(filter(None, map(evidence.key, references.cited + references.listed)))
        self.numbers = {key: number for number, key in enumerate(keys, 1)}

    def faults(self) -> Iterator[Fault]:
        for link in self.references.cited + self.references.listed:
            if self._marked(link) or self._harmless(link):
                continue
            if not link.url:
                yield Fault(f"The citation [{link.label}] leads to no link. Cite a page that you retrieved.")
            elif link.is_document:
                if not self.evidence.allows(link):
                    yield Fault(
                        f"{_document_name(link.url)} was not read in this thread. Read it with read_file, or"
                        " cite a page that you read."
                    )
            elif not self.evidence.allows(link):
                yield Fault(
                    f"The link {literal.shortened(link.url, 300)} was not retrieved in this thread and nobody"
                    " gave it. Read the page, or leave the link out."
                )
            elif link.misleads:
                yield Fault(f"The link to {link.url} shows another address as its label. Show the real one.")
        for end in self.references.hollow:
            message = "Your list of sources has no links. Cite pages that you retrieved, or leave it out."
            yield Fault(message, (end, end, " (unverified)"))

    def edits(self) -> Iterator[Edit]:
        for (start, end), links in groupby(self.references.cited, lambda link: (link.start, link.end)):
            posted = " ".join(dict.fromkeys(map(self._posted, links)))
            # After "!" a link would be an image.
            joins = self.text[start - 1 : start] in ("!", "]") and posted.startswith(("[", "("))
            yield start, end, f" {posted}" if joins else posted

    def only_listed(self, *, allowed: bool) -> str:
        """The good links, or the marks for the invented ones, that stood only in the author's list."""
        cited = {link.keys[0] for link in self.references.cited}
        rest = [link for link in self.references.listed if link.keys[0] not in cited]
        rest = [link for link in rest if self.evidence.allows(link) == allowed]
        if not allowed:
            return " ".join(dict.fromkeys(map(_mark, rest)))
        good = dict.fromkeys(
            _document_name(link.url) if link.is_document else literal.link(self._title(link), _address(link))
            for link in rest
        )
        return "Sources: " + ", ".join(good) if good else ""

    def footer(self) -> str:
        """The sources in one line. They have numbers only if the text cites by number."""
        if any(link.form == "number" and not link.is_document for link in self.references.cited):
            entries = [f"{number}. {self._entry(key, 50)}" for key, number in self.numbers.items()]
        else:
            entries = [self._entry(key, 50) for key in joined_by_document(self.numbers)]
        return "**Sources:** " + " · ".join(entries) if entries else ""

    def numbered_list(self) -> str:
        lines = [f"{number}. {self._entry(key)}" for key, number in self.numbers.items()]
        return "**Sources**\n" + "\n".join(lines) if lines else ""

    def passages(self) -> str:
        parts = []
        for key, number in self.numbers.items():
            found = dict.fromkeys(filter(str.strip, self.evidence.passages.get(key, [])))
            shown = list(found)[:_PASSAGES] or [self.evidence.sources[key][-1].text]
            quotes = [f"> {literal.plain(passage, 500)}" for passage in shown]
            parts += [f"**{number}.** {self._entry(key)}", *quotes]
        return "\n\n".join(parts)

    def _posted(self, link: Link) -> str:
        source, key = self.text[link.start : link.end], self.evidence.key(link)
        if link.is_document:
            return self._posted_document(link, source, key)
        if self.evidence.allows(link):
            if link.form == "number" and key:
                return literal.link(f"[{self.numbers[key]}]", _address(link))
            if link.form == "bare" and source.strip("<>") == link.url and not source.startswith("www."):
                # A chat would take words that follow with no space for part of the address.
                is_glued = re.match(r"[^\x00-\x7f\s]", self.text[link.end : link.end + 1])
                return f"<{link.url}>" if is_glued else source
            label = link.label if link.form == "named" and not link.misleads else ""
            return literal.link(label.strip() or self._title(link), _address(link))
        shown = link.form == "named" and not link.shows_address
        label = literal.plain(re.sub(r"[`*\\]", "", link.label), 500) if shown else ""
        if self._harmless(link):
            return label or literal.span(link.url, 200)
        if self._marked(link):
            return label or _defanged(link)
        return f"{label} {_mark(link)}".lstrip()

    def _posted_document(self, link: Link, source: str, key: str | None) -> str:
        """A chat cannot open a link to a file of the workspace, so the citation is plain text."""
        if link.form == "number" and key:
            return f"({_document_name(key)})"
        if link.form == "named" and not link.shows_address:
            words = literal.plain(link.label, 200)
            source = f"{words} ({_document_name(link.url)})"
        elif link.form != "bare" or "](" in source:
            source = _document_name(link.url)
        return source if key or self._marked(link) else f"{source} (unverified: not read)"

    def _marked(self, link: Link) -> bool:
        return bool(_MARK_FOLLOWS.match(self.text, link.end))

    def _harmless(self, link: Link) -> bool:
        """A file of the workspace, or the address at which posted code will listen."""
        local = bool(self.evidence.runs) and link.form == "bare" and bool(_LOCAL.fullmatch(link.host))
        return local or link.url.startswith(WORKSPACE_URLS)

    def _title(self, link: Link, limit: int = 120) -> str:
        retrieved = self.evidence.sources.get(self.evidence.key(link) or "", [])
        title = next((source.title for source in reversed(retrieved) if source.title), "")
        if not title or replace(link, label=title).misleads:
            title = link.host or link.url
        return literal.plain(title, limit)

    def _entry(self, key: str, limit: int = 120) -> str:
        if key.startswith(SCHEME):
            return _document_name(key)
        if self.evidence.sources[key][-1].author:
            limit = max(limit, 120)  # A chat message's title ends in its date.
        title = self._title(Link(0, 0, key, "", "named"), limit)
        return literal.link(title, listed_url(self.evidence.sources[key][-1]))


def _document_name(key: str) -> str:
    return literal.plain(key.removeprefix(SCHEME), 160)


def _address(link: Link) -> str:
    return link.url if len(link.keys) == 1 else "https://" + link.url.lstrip("/")


def _defanged(link: Link) -> str:
    return re.sub(r"[^a-z0-9.-]", "", link.host.partition(":")[0])[:80].replace(".", "[.]")


def _mark(link: Link) -> str:
    if link.is_document:
        return f"{_document_name(link.url)} (unverified: not read)"
    if host := _defanged(link):
        return f"(unverified link to {host})"
    return "(unverified link)" if link.url else "(unverified citation)"
