"""Checks that words in quotation marks were said so."""

import re
from collections.abc import Collection, Sequence

from agents.evidence.ledger import Evidence, Fault
from agents.evidence.lookup import locales
from agents.evidence.lookup.pages import Page
from agents.evidence.lookup.passages import words
from agents.evidence.text import literal
from agents.evidence.text.markdown import CODE, filled
from agents.evidence.text.sentences import LINK, QUOTATION, Sentence

_REPORTED = re.compile(
    r"\b(?:sa(?:y|ys|id)|call|told|tell|wr[oi]te|describ|stat(?:e|ing)|not(?:ed|es)\b|quot|claim|warn|add(?:ed|s)\b"
    r"|according|words|puts? it|reads?\b)|[:：]\s*[\"“'‘„«「]",
    re.I,
)


def quotation_faults(sentences: Sequence[Sentence], evidence: Evidence) -> list[Fault]:
    """Check each quotation, and note the passages that back it."""
    language = locales.language_of(" ".join(sentence.text for sentence in sentences))
    cited = [page for sentence in sentences for page in evidence.cited_by(sentence)]
    faults = []
    for sentence in sentences:
        found = [] if sentence.marked else quotations(sentence)
        if wrong := [one for one in found if _is_misquoted(one, sentence, evidence, cited, language)]:
            shown = " and ".join(f"“{literal.shortened(one.replace(CODE, ''), 200)}”" for one in wrong)
            source = "cited source" if sentence.links or sentence.nearby else "sources"
            message = f"No match for the quotation {shown} was found in the {source}."
            faults.append(Fault(message, sentence.marking(f"the quotation not found in the {source}")))
    return faults


def _is_misquoted(
    quoted: str, sentence: Sentence, evidence: Evidence, cited: Collection[Page], language: str
) -> bool:
    pages = evidence.cited_by(sentence)
    for page, key in pages.items():
        if (passage := page.quotation(quoted)) is not None:
            evidence.passages.setdefault(key, []).append(passage)
            return False
    texts = [evidence.own, *(pages or cited)]
    if any(page.quotation(quoted) is not None for page in texts):
        return False
    translated = any(page.language not in ("", language or "en") for page in pages)
    if evidence.is_cited(sentence) and not translated:
        return True
    return len(quoted) > 30 and any(max(page.scores(quoted).values(), default=0) > 0.5 for page in texts)


def quotations(sentence: Sentence) -> list[str]:
    # A link's label in quotes is a page's title as the author words it.
    labels = [(link.start - sentence.start, link.end - sentence.start) for link in sentence.links]
    text = filled(sentence.text, labels, LINK)
    found = [
        sentence.text[match.start() + 1 : match.end() - 1].replace(LINK, "")
        for match in QUOTATION.finditer(text)
        if match[0][1:-1].strip(LINK)
    ]
    is_block_quote = sentence.block.quoted and not re.match(r"[*_\[⚠]|\w+:|[—–]", text)
    if is_block_quote and not found and len(words(text)) > 4:
        found = [re.split(rf"\s[—–]\s*(?=[A-Z{LINK}])|{LINK}", text)[0].replace(">", "")]
    # A few words that nobody is said to have said are a turn of phrase.
    least = 2 if _REPORTED.search(text) else 4
    return [quoted for quoted in found if _length(quoted) >= least and not _is_title(quoted)]


def _length(quoted: str) -> float:
    """Count the words. Three Chinese or Japanese characters make about one."""
    return sum(1 / 3 if "\u3040" <= word <= "\u9fff" else 1 for word in words(quoted))


def _is_title(quoted: str) -> bool:
    is_capitalised = all(word[0].isupper() for word in re.findall(r"[^\W\d][\w'’]{4,}", quoted))
    return is_capitalised and sum(word[0].isupper() for word in quoted.split()) > 1
