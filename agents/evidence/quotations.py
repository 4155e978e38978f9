"""Checks that words in quotation marks were said so.

Most quotation marks quote nobody: they hold a term, a label or a wording that the author proposes. So words that
are nowhere on record are a fault only where the text cites or retells the record, and presents them as part of it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from agents.evidence.ledger import Evidence, Fault
from agents.evidence.lookup.locales import language_of
from agents.evidence.lookup.passages import COMMON, Passages, stems, words
from agents.evidence.text import literal
from agents.evidence.text.framing import Framing, framing
from agents.evidence.text.markdown import CODE, Document, filled
from agents.evidence.text.sentences import LINK, QUOTATION, Sentence

_ASKS_FOR_WORDING = re.compile(
    r"(?i)\b(?:draft|(?:re)?(?:write|word|phrase)|wording|suggest|brainstorm|ideas|come up|proofread|translate"
    r"|(?:should|do|can) (?:I|we) (?:say|tell|ask|reply|call)|schreibe?|entw[iu]rf|formulier\w*|vorschl\w+|übersetze?"
    r"|rédige[rz]?|écris|reformule[rz]?|propose[rz]?|traduis)\b|書いて|考えて|文案|下書き|訳して|添削|[帮给]我[写想]|起草|润色|翻译|怎么[说回]"
)
_ARTICLE = re.compile(r"(?i)\b(?:an?|the|this|that|d(?:er|ie|as|e[mn])|eine?[mnr]?|l[ea]|une?) (\w+ )?$")
_NOUN = re.compile(r"[ -](?!(?:and|but|or|so|in|on|at|for|to|und|et)\b)[^\W\d]|[的式]")
_CLAUSE_END = re.compile(rf"[\s*_{LINK}]*(?:$|[.,;()。，、；]|で[すし])")
_HIRAGANA = re.compile("[ぁ-ゟ]")
_PASTED = 300
"""A request of more characters than this holds material, and not only a question."""
_RETOLD = 0.3
"""A sentence retells a passage that has this share of its words."""
_MOST = 100
"""How many quotations of a sentence are looked up, and how many sentences show what a text retells."""


@dataclass(frozen=True)
class _Quotation:
    text: str
    before: str
    after: str
    is_marked: bool = True
    """It has quotation marks, and is not a bare block quote, which may as well be a draft or a tip."""

    @property
    def is_short(self) -> bool:
        return _length(self.text) < 4

    def is_term(self, is_introduced: bool) -> bool:
        """Return whether it is a title, a term or a turn of phrase, as in: a "wait and see" approach."""
        article = _ARTICLE.search(self.before[-30:])
        is_japanese_noun = _HIRAGANA.search(self.before + self.after) and not _HIRAGANA.search(self.text)
        if _length(self.text) < 2 or _is_title(self.text) or (is_japanese_noun and self.is_short):
            return True
        if is_introduced:
            return self.is_short and article is not None and not article[1]
        is_attribute = (article or not self.after[:1].isascii()) and _NOUN.match(self.after)
        is_aside = self.is_short and (article or not _CLAUSE_END.match(self.after))
        return bool(is_attribute or is_aside)


def may_quote(document: Document) -> bool:
    return any(block.quoted for block in document.blocks) or bool(QUOTATION.search(document.prose))


def quotation_faults(sentences: Sequence[Sentence], evidence: Evidence) -> list[Fault]:
    """Check each quotation, and note the passages that back it."""
    check, faults, introduction = _QuotationCheck(sentences, evidence), [], ""
    for sentence in sentences:
        continues = sentence.block.nested or sentence.block.row or QUOTATION.match(sentence.text)
        found = () if sentence.marked else _quotations(sentence, introduction if continues else "")
        if wrong := [one.text for one in islice(found, _MOST) if check.fails(one, sentence)]:
            faults.append(_fault(sentence, wrong))
        if not continues:
            introduction = sentence.text if sentence.text.rstrip("*_").endswith((":", "：")) else ""
    return faults


@dataclass
class _QuotationCheck:
    sentences: Sequence[Sentence]
    evidence: Evidence

    def fails(self, quotation: _Quotation, sentence: Sentence) -> bool:
        if self._is_found(quotation.text, sentence):
            return False
        frame = framing(quotation.before, quotation.after)
        is_reported = frame is Framing.REPORTED
        is_introduced = is_reported or quotation.before.rstrip(" *_\xa0").endswith((":", "："))
        if frame is Framing.SUPPOSED or quotation.is_term(is_introduced):
            return False
        if self.evidence.is_cited(sentence):
            return not self._is_translation(quotation.text, [*self.evidence.cited_by(sentence)])
        is_question = sentence.text.rstrip('"“” »」').endswith(("?", "？"))
        is_draft = not quotation.is_marked or _ASKS_FOR_WORDING.search(self.evidence.request[:2000])
        if not is_reported and (is_question or is_draft):
            return False
        # A few words, or words to type or click on, are the author's own unless their very sentence retells.
        if frame is Framing.DIRECTED or (quotation.is_short and not is_introduced):
            sources = self._retold_by(f"{quotation.before} {quotation.after}")
        else:
            sources = self._sources
        return bool(sources) and not self._is_translation(quotation.text, sources)

    def _is_found(self, quoted: str, sentence: Sentence) -> bool:
        cited = self.evidence.cited_by(sentence)
        for page, key in cited.items():
            if (passage := page.quotation(quoted)) is not None:
                self.evidence.passages.setdefault(key, []).append(passage)
                return True
        texts = [self.evidence.own, self._code, *(() if cited and sentence.links else self._pages)]
        return any(text.quotation(quoted) is not None for text in texts)

    def _retold_by(self, text: str) -> list[Passages]:
        text = _HIRAGANA.sub(" ", text)  # Any two Japanese sentences share their particles.
        sources = [self._told, *self._pages] if len(stems(text)) > 3 else []
        return [one for one in sources if max(one.scores(text).values(), default=0) > _RETOLD]

    @cached_property
    def _sources(self) -> list[Passages]:
        """These are the texts on record that the answer cites, or that a quarter of its sentences retell."""
        sample = self.sentences[:_MOST]
        counts = Counter(source for sentence in sample for source in self._retold_by(sentence.text))
        cited = {page for sentence in self.sentences for page in self.evidence.cited_by(sentence)}
        return [*cited, *(source for source, count in counts.items() if 4 * count >= len(sample))]

    def _is_translation(self, quoted: str, sources: Sequence[Passages]) -> bool:
        """Return whether words may have been put into the answer's language from a source in another."""
        foreign = {language_of(source.text) for source in sources} - {"", self._language}
        # A few words are too few to tell a language by, unless they are counted over again.
        return bool(foreign) and language_of(f"{quoted} " * 3) not in foreign

    @cached_property
    def _language(self) -> str:
        return language_of(" ".join(sentence.text for sentence in self.sentences)) or "en"

    @cached_property
    def _pages(self) -> list[Passages]:
        return [page for key in self.evidence.sources for page in self.evidence.pages(key)]

    @cached_property
    def _code(self) -> Passages:
        runs = self.evidence.runs
        return Passages("\n".join(text for run in runs for text in [run.command, *run.code.values()]))

    @cached_property
    def _told(self) -> Passages:
        """Any answer repeats its question, so that is left out."""
        evidence = self.evidence
        given = [text for text in evidence.given if text != evidence.request or len(text) > _PASTED]
        return Passages("\n".join([*given, *evidence.actions, *(run.output for run in evidence.runs)]))


def _quotations(sentence: Sentence, introduction: str) -> Iterator[_Quotation]:
    # A link's label inside quotes is a page's title as the author words it. Quotes inside a label are a quotation.
    labels = [(link.start - sentence.start, link.end - sentence.start) for link in sentence.links]
    text = filled(
        sentence.text, [span for span in labels if not QUOTATION.search(sentence.text, *span)], LINK
    )
    spans = [match.span() for match in QUOTATION.finditer(text) if match[0][1:-1].strip(LINK)]
    frame = filled(text, spans, CODE).replace(LINK + CODE, " " + CODE)
    for start, end in spans:
        before = f"{introduction}; {frame[max(0, start - 300) : start]}"
        quoted = sentence.text[start + 1 : end - 1].replace(LINK, "")
        yield _Quotation(quoted, before, frame[end : end + 200].lstrip(CODE))
    is_block_quote = sentence.block.quoted and not re.match(r"[*_\[⚠]|\w+:|[—–]", text)
    if is_block_quote and not spans and len(words(text)) > 4:
        quoted = re.split(rf"\s[—–]\s*(?=[A-Z{LINK}])|{LINK}", text)[0]
        yield _Quotation(quoted.replace(">", ""), introduction, text[len(quoted) :], is_marked=False)


def _length(quoted: str) -> float:
    """Count the words. About four kana make one, or two Chinese characters."""
    return sum(0.25 if "ぁ" <= word <= "ヿ" else 0.5 if "ヿ" < word <= "鿿" else 1 for word in words(quoted))


def _is_title(quoted: str) -> bool:
    capitals = sum(word[0].isupper() for word in quoted.split())
    small = [word for word in re.findall(r"[^\W\d][\w'’]{3,}", quoted) if word[0].islower()]
    return COMMON.issuperset(small) and capitals > 1 and 2 * capitals >= len(quoted.split())


def _fault(sentence: Sentence, wrong: Sequence[str]) -> Fault:
    shown = " and ".join(f"“{literal.shortened(one.replace(CODE, ''), 200)}”" for one in wrong)
    source = "cited source" if sentence.links or sentence.nearby else "sources"
    message = f"No match for the quotation {shown} was found in the {source}."
    remedy = "Copy the words exactly, or give their sense with no quotation marks."
    return Fault(f"{message} {remedy}", sentence.marking(f"the quotation was not found in the {source}"))
