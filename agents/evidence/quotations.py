"""Checks that words in quotation marks were said so.

Most quotation marks quote nobody: they hold a term, a label or a wording that the author proposes. So words that
are nowhere on record are a fault only where the text cites or retells the record, and presents them as part of it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from agents.evidence.ledger import Evidence, Fault
from agents.evidence.lookup.locales import language_of
from agents.evidence.lookup.passages import Passages, stems, words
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
_PASTED = 300
"""A request of more characters than this holds material, and not only a question."""
_RETOLD = 0.35
"""A sentence retells a passage that has this share of its words."""
_MOST = 20
"""How many quotations of one sentence are looked up."""
_NEARBY = 4
"""How many sentences to each side show whether a text retells the record."""


@dataclass(frozen=True)
class _Quotation:
    text: str
    before: str
    after: str
    is_marked: bool = True
    """It has quotation marks, and is not a bare block quote, which may as well be a draft or a tip."""

    def is_phrase(self, is_reported: bool) -> bool:
        """Return whether it is a term or a turn of phrase, as in: a "wait and see" approach."""
        is_short, article = _length(self.text) < 4, _ARTICLE.search(self.before[-30:])
        if is_reported or re.search(r"[:：][\s*_]*$", self.before[-9:]):
            return is_short and article is not None and not article[1]
        is_attribute = (article or not self.after[:1].isascii()) and _NOUN.match(self.after)
        # Japanese brackets also stress a noun, whereas a statement ends in hiragana.
        is_stressed = re.search("[ぁ-ヿ]", self.before + self.text) and re.match("[ァ-鿿]", self.text[-1])
        return bool(is_short or is_attribute or is_stressed)


def may_quote(document: Document) -> bool:
    return any(block.quoted for block in document.blocks) or bool(QUOTATION.search(document.prose))


def quotation_faults(sentences: Sequence[Sentence], evidence: Evidence) -> list[Fault]:
    """Check each quotation, and note the passages that back it."""
    check, faults, introduction = _QuotationCheck(sentences, evidence), [], ""
    for index, sentence in enumerate(sentences):
        continues = sentence.block.nested or sentence.block.row or QUOTATION.match(sentence.text)
        found = (
            () if sentence.marked else islice(_quotations(sentence, introduction if continues else ""), _MOST)
        )
        if wrong := [one.text for one in found if check.fails(one, index)]:
            faults.append(_fault(sentence, wrong))
        if not continues:
            introduction = sentence.text if sentence.text.rstrip("*_").endswith((":", "：")) else ""
    return faults


@dataclass
class _QuotationCheck:
    sentences: Sequence[Sentence]
    evidence: Evidence
    _matches: dict[int, set[Passages]] = field(default_factory=dict)

    def fails(self, quotation: _Quotation, index: int) -> bool:
        sentence, quoted = self.sentences[index], quotation.text
        if _length(quoted) < 2 or _is_title(quoted) or self._is_found(quoted, sentence):
            return False
        has_citation = quotation.after.lstrip(" .(").startswith(LINK) and _length(quoted) >= 4
        frame = framing(quotation.before, quotation.after)
        is_reported = frame is Framing.REPORTED
        if (frame is Framing.SUPPOSED and not has_citation) or quotation.is_phrase(is_reported):
            return False
        if self.evidence.is_cited(sentence):
            return not self._is_translation(quoted, [*self.evidence.cited_by(sentence)])
        is_question = sentence.text.endswith(("?", "？"))
        may_be_own = is_question or not quotation.is_marked or _ASKS_FOR_WORDING.search(self.evidence.request)
        if frame is Framing.DIRECTED or (may_be_own and not is_reported):
            return False
        retold = self._retold(index)
        return bool(retold) and not self._is_translation(quoted, retold)

    def _is_found(self, quoted: str, sentence: Sentence) -> bool:
        cited = self.evidence.cited_by(sentence)
        for page, key in cited.items():
            if (passage := page.quotation(quoted)) is not None:
                self.evidence.passages.setdefault(key, []).append(passage)
                return True
        texts = [self.evidence.own, self._code, *(() if cited and sentence.links else self._pages)]
        return any(text.quotation(quoted) is not None for text in texts)

    def _retold(self, index: int) -> list[Passages]:
        """Return the texts on record that a third of the sentences around this one retell."""
        around = [at for at in range(index - _NEARBY, index + _NEARBY + 1) if at in self._statements]
        counts = Counter(source for at in around for source in self._matching(at))
        return [source for source, count in counts.items() if 3 * count >= len(around)]

    def _matching(self, index: int) -> set[Passages]:
        if index not in self._matches:
            text, sources = self.sentences[index].text, [self._told, *self._pages]
            self._matches[index] = {
                one for one in sources if max(one.scores(text).values(), default=0) > _RETOLD
            }
        return self._matches[index]

    @cached_property
    def _statements(self) -> set[int]:
        """A heading or a "Yes" has too few words to retell anything."""
        return {index for index, sentence in enumerate(self.sentences) if len(stems(sentence.text)) > 2}

    def _is_translation(self, quoted: str, sources: Sequence[Passages]) -> bool:
        """Return whether words may have been put into the answer's language from a source in another."""
        foreign = {language_of(source.text) for source in sources} - {"", self._language}
        # A few words are too few to tell a language by, unless they are counted over again.
        language = language_of(f"{quoted} " * 3)
        is_other_script = quoted.isascii() and self._language in ("ja", "zh")
        return bool(foreign) and language not in foreign and not is_other_script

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
    # A link's label in quotes is a page's title as the author words it.
    labels = [(link.start - sentence.start, link.end - sentence.start) for link in sentence.links]
    text = filled(sentence.text, labels, LINK)
    spans = [match.span() for match in QUOTATION.finditer(text) if match[0][1:-1].strip(LINK)]
    frame = filled(text, spans, CODE)
    for start, end in spans:
        before = f"{introduction}; {frame[max(0, start - 300) : start]}"
        quoted = sentence.text[start + 1 : end - 1].replace(LINK, "")
        yield _Quotation(quoted, before, frame[end : end + 200].lstrip(CODE))
    is_block_quote = sentence.block.quoted and not re.match(r"[*_\[⚠]|\w+:|[—–]", text)
    if is_block_quote and not spans and len(words(text)) > 4:
        quoted = re.split(rf"\s[—–]\s*(?=[A-Z{LINK}])|{LINK}", text)[0]
        yield _Quotation(quoted.replace(">", ""), introduction, text[len(quoted) :], is_marked=False)


def _length(quoted: str) -> float:
    """Count the words. About three kana make one, or nearly two Chinese characters."""
    return sum(
        0.3 if "\u3040" <= word < "\u3100" else 0.6 if "\u3100" <= word <= "\u9fff" else 1
        for word in words(quoted)
    )


def _is_title(quoted: str) -> bool:
    is_capitalised = all(word[0].isupper() for word in re.findall(r"[^\W\d][\w'’]{4,}", quoted))
    capitals = sum(word[0].isupper() for word in quoted.split())
    return is_capitalised and capitals > 1 and 2 * capitals >= len(quoted.split())


def _fault(sentence: Sentence, wrong: Sequence[str]) -> Fault:
    shown = " and ".join(f"“{literal.shortened(one.replace(CODE, ''), 200)}”" for one in wrong)
    source = "cited source" if sentence.links or sentence.nearby else "sources"
    message = f"No match for the quotation {shown} was found in the {source}."
    remedy = "Copy the words exactly, or give their sense with no quotation marks."
    return Fault(f"{message} {remedy}", sentence.marking(f"the quotation was not found in the {source}"))
