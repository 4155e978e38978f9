"""An answer's links as they are posted, and the runtime's list of its sources."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from agents.evidence.citations import Evidence, Fault
from agents.evidence.text import literal
from agents.evidence.text.links import Link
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

    def edits(self, *, numbered: bool) -> Iterator[Edit]:
        cited = self.references.cited
        for _, group in groupby(enumerate(cited), lambda pair: pair[1].start):
            positions, links = zip(*group, strict=True)
            first = links[0]
            posted = " ".join(dict.fromkeys(map(self._posted, links)))
            key = self.evidence.key(first)
            following = cited[positions[-1] + 1 : positions[-1] + 2]
            repeats = any(
                link.form == "number" and link.start - first.end < 3 and self.evidence.key(link) == key
                for link in following
            )
            if numbered and key and first.form != "number" and not repeats:
                posted += f" [{self.numbers[key]}]" + " " * self.text.startswith("(", first.end)
            # After "!" a link would be an image.
            gap = " " * (
                self.text[first.start - 1 : first.start] in ("!", "]") and posted.startswith(("[", "("))
            )
            yield first.start, first.end, gap + posted

    def unlisted(self) -> str:
        """What stood only in the author's list of sources, in the form that later turns see."""
        cited = {link.keys[0] for link in self.references.cited}
        rest = {link.keys[0]: link for link in self.references.listed if link.keys[0] not in cited}
        good = [
            literal.link(self._title(link), _address(link))
            for link in rest.values()
            if self.evidence.allows(link)
        ]
        return "Sources: " + ", ".join(good) if good else ""

    def struck(self) -> str:
        """The marks for invented links that stood only in the author's list of sources."""
        cited = {link.keys[0] for link in self.references.cited}
        rest = [link for link in self.references.listed if link.keys[0] not in cited]
        return " ".join(dict.fromkeys(_mark(link) for link in rest if not self.evidence.allows(link)))

    def listed(self) -> str:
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
        if self.evidence.allows(link):
            if link.form == "number" and key:
                return literal.link(f"[{self.numbers[key]}]", _address(link))
            if link.form == "bare" and source.strip("<>") == link.url and not source.startswith("www."):
                return source
            label = link.label if link.form == "named" and not link.misleads else ""
            return literal.link(label.strip() or self._title(link), _address(link))
        shown = link.form == "named" and not link.shows_address
        label = literal.plain(re.sub(r"[`*\\]", "", link.label), 500) if shown else ""
        if self._harmless(link):
            return label or literal.span(link.url, 200)
        if self._marked(link):
            return label or _defanged(link)
        return f"{label} {_mark(link)}".lstrip()

    def _marked(self, link: Link) -> bool:
        return bool(_MARK_FOLLOWS.match(self.text, link.end))

    def _harmless(self, link: Link) -> bool:
        """A file of the workspace, or the address at which posted code will listen."""
        local = bool(self.evidence.runs) and link.form == "bare" and bool(_LOCAL.fullmatch(link.host))
        return local or link.url.startswith(("sandbox:/", "file:///workspace/"))

    def _title(self, link: Link) -> str:
        key = self.evidence.key(link)
        title = next(
            (source.title for source in reversed(self.evidence.sources.get(key or "", [])) if source.title),
            "",
        )
        if replace(link, label=title).misleads:
            title = ""
        return literal.plain(title, 120) or literal.plain(link.host or link.url, 120)

    def _entry(self, key: str) -> str:
        link = Link(0, 0, self.evidence.sources[key][-1].url, "", "named")
        title = self._title(replace(link, url=key))
        return literal.link(title, link.url)


def _address(link: Link) -> str:
    return link.url if len(link.keys) == 1 else "https://" + link.url.lstrip("/")


def _defanged(link: Link) -> str:
    return re.sub(r"[^a-z0-9.-]", "", link.host.partition(":")[0])[:80].replace(".", "[.]")


def _mark(link: Link) -> str:
    host = _defanged(link)
    return (
        f"(unverified link to {host})"
        if host
        else "(unverified link)"
        if link.url
        else "(unverified citation)"
    )
