"""Finds the sentences that say that something ran or was done."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from agents.evidence.claim_phrases import PHRASES, PRESENTS, PROMISE, REMINDER
from agents.evidence.ledger import Fault
from agents.evidence.lookup.passages import COMMON, words
from agents.evidence.text import literal
from agents.evidence.text.markdown import CODE, Document, filled
from agents.evidence.text.sentences import QUOTATION, Sentence

RUN_KINDS = ("tests", "success", "ran", "outcome", "checked")
DEED_KINDS = ("sent", "saved", "done")
"""No built-in tool does these."""
_ADDITION = re.compile(
    r"\b(?:also|too(?! \w{4})|as well|as did|another|second(?!s)|auch|ebenfalls|außerdem|zusätzlich|zweite[nr]?|aussi"
    r"|également|deuxième)\b|(?<![てれ])(?<!いずれ)(?<!(?<!こ)と)も(?![のう])|[也还]|另外|第二|一并",
    re.IGNORECASE,
)
SUPPOSED = re.compile(
    r"\b(?:if|once|unless|until|whether|when(?! I\b)|(?:make|making|be) sure|ensure"
    r"|(?:so|check|verify|confirm) that|glad|claim\w*"
    r"|to (?:see|check|confirm|verify|get)|you (?:said|say|mention\w*)|wenn|sobald|falls|ob|damit|si|une fois"
    r"|dès que|(?:pour|vérifie[rz]?) que)\b|如果|确保|一旦",
    re.IGNORECASE,
)
_CONDITION = re.compile(r",? (?:if|when|unless|only|once|wenn|si)\b(?! I )")
_DENIED = re.compile(
    r"n['’]t\b|\b(?:not|never|no|none|neither|cannot|unable|shall|should|would|will|can|could|may|might|must"
    r"|to(?!-)|expect\w*|want|needs?|only|before|means?)\b",
    re.IGNORECASE,
)
_DENIED_AROUND = re.compile(
    r"\b(?:nicht|nichts|kein\w*|muss|müssen|soll\w*|pas|aucun\w*|rien|doi\w+|devr\w+)\b"
    r"|ません|ない(?!こと)|たら|れば|ください|可以|[没未]|不(?![过足同])|需(?!求)|(?<![申邀])请(?!求)|应[该当]|[过功][后时]"
    r"|后再",
    re.IGNORECASE,
)
_ENDS_DENIED = re.compile(r"\bnicht\W*$")
_CLAUSE_END = re.compile(
    r"[,;:(](?!\d| as (?:did|does|well)| and so did| which pass)|[—–，、；：（]| - "
    r"|\b(?:and(?! so did)|but|so(?! did)|und|aber|et|mais)\b"
)
_AUTHOR = re.compile(
    r"\b(?:I|(?i:my|ich|mein\w*|mir|je?|mon|mes|moi))\b|我(?![们司])|私|こちら|おきました|[帮为替][你您]|にも(?:登録"
    r"|追加)しました"
)
_OWN_PAST = re.compile(r"(?i)I(?!['’]ll| will)\b|ich hab|j['’]ai|je \w+ ai|我已")
_SOMEONE_ELSE = re.compile(r"(?:さん|氏|チーム|様)[がは](?!担当)|我[们司]")
_DRAFT = re.compile(
    r"(?m)^\W{0,4}(?:(?:Subject|Betreff|Objet|件名|主题) ?\**[:：]|(?:Dear|Sehr geehrte\w?|Cher|Chère) |尊敬的)"
    r"|(?i:\b(?:draft|reply|message|version|translation|entwurf|brouillon)\b|文面|草稿)[^.\n]{0,40}[:：]\W{0,2}$"
    r"|(?<=\n)\W{0,4}(?:(?:Hi|Hello|Hallo|Bonjour)\b.{0,30},$|.{0,10}お世話になって)"
)
_CONFIRMS = re.compile(
    r"(?i)\W*(?:(?:ok(?:ay)?|great|sure)\W+)?(?:(?:you['’]re |it['’]s |that['’]s )?(?:all )?(?:set(?: up)?|done|sorted)"
    r"|consider it done|erledigt|c['’]est fait) ?[^\w\s]\W*"
)
_RECURS = re.compile(
    rf"(?i){REMINDER}|\b(?:every|each|jeden|chaque) (?!time)|\bat \d|\btomorrow|\b(?:pinged|reminded)"
)
_OFFERS = re.compile(r"(?i)\b(?:if you|let me know|tell me|say the word|once you|wenn du|si tu)\b")
_PICTURE = re.compile(r"\]\(|https?://|[→─-◿🟥-🟫]|->|\|.*\||[#=]{4}")
"""A picture, a link to one, a table or a drawing made of characters."""
_PLAIN_WORDS = COMMON | set(
    words(
        "i i've my me you your we our them so too well all both then now just there here no any test tests tested "
        "passed pass passes ran run der die das den dem ein eine ich habe ist sind sie es und mit auf auch ebenfalls "
        "le la les de du des un une l j je ai d et est ont sur avec aussi"
    )
)


@dataclass(frozen=True)
class Claim:
    kind: str
    sentence: Sentence
    text: str
    """The sentence without its emphasis and quotations."""
    clause: str
    by_author: bool
    """The author says that they did it themselves."""

    @property
    def rest(self) -> str:
        """The sentence from this clause on."""
        return self.text[self.text.find(self.clause) :]

    @property
    def deed(self) -> str:
        """The last part of the clause, without the deeds that share its subject."""
        return _CLAUSE_END.split(self.clause)[-1]

    @property
    def is_added(self) -> bool:
        """It says "also", so it tells of something beyond what came before."""
        return bool(_ADDITION.search(self.so_far if self.kind in RUN_KINDS else self.clause))

    @property
    def so_far(self) -> str:
        """The sentence up to the end of this clause."""
        return self.text[: self.text.find(self.clause) + len(self.clause)]

    def fault(self, problem: str, mark: str) -> Fault:
        message = f"You wrote “{literal.shortened(self.text, 200)}”, but {problem}"
        return Fault(message, self.sentence.marking(mark))


def find_claims(document: Document, sentences: Sequence[Sentence]) -> list[Claim]:
    """A question, a condition, a denial, words in quotes or a letter drafted for someone else is no claim."""
    found = []
    draft = None if document.listings else _DRAFT.search(document.prose)
    for sentence in sentences:
        if sentence.text.endswith(("?", "？")):
            continue
        text = document.text[sentence.start : sentence.end]
        text = filled(text, [match.span() for match in QUOTATION.finditer(sentence.text)], CODE)
        text = " ".join(re.sub(r"\*|\(unverified[^()]*\)", "", text).split())
        is_quoted = ">" in document.text[max(0, sentence.block.start - 2) : sentence.block.start + 1]
        is_drafted = is_quoted or (draft and draft.start() < sentence.start)
        clauses = _asserting_clauses(text)
        is_own = not (is_drafted or _SOMEONE_ELSE.search(text))
        ran = is_own and any(kind == "ran" for kind, _ in clauses)
        for kind, clause in clauses:
            if kind == "attached" and _is_shown(clause, sentence, document):
                continue
            if is_own or kind in ("tests", "success", "outcome"):
                by_author = (
                    ran if kind in RUN_KINDS else bool(_AUTHOR.search(clause if kind in DEED_KINDS else text))
                )
                found.append(Claim(kind, sentence, text, clause, by_author))
    return found + _promises(document, sentences, found)


def _is_shown(clause: str, sentence: Sentence, document: Document) -> bool:
    """Whether "here is the chart" points to something that follows in the answer itself."""
    has_code = any(listing.start > sentence.start for listing in document.listings)
    follows = has_code or _PICTURE.search(document.text, sentence.start)
    return bool(follows and re.search(PRESENTS, clause, re.IGNORECASE) and "attached" not in clause)


def _promises(document: Document, sentences: Sequence[Sentence], claims: Sequence[Claim]) -> list[Claim]:
    """Find the promises of a later message that go with a claim of a schedule, or straight after "All set!"."""
    scheduling = [claim.sentence for claim in claims if "scheduled" in claim.kind]
    opening = _CONFIRMS.match(document.prose)
    first = (
        opening.end() if opening and re.match(PROMISE, document.prose[opening.end() :], re.IGNORECASE) else -1
    )
    found = []
    for sentence in sentences if scheduling or first > 0 else ():
        text = " ".join(QUOTATION.sub(CODE, sentence.text).replace("*", "").split())
        is_promise = re.search(PROMISE, text, re.IGNORECASE) and not (
            _OFFERS.search(text) or sentence.block.quoted
        )
        is_first = sentence.start <= first and not document.listings and _RECURS.search(text)
        if is_promise and sentence not in scheduling and (scheduling or is_first):
            found.append(Claim("promised", sentence, text, text, True))
    return found


@lru_cache(maxsize=16)  # Each claim of an answer is compared with the same record.
def names(text: str) -> frozenset[str]:
    """Return the words that may name a thing. In Chinese and Japanese these are pairs of characters."""
    text = re.sub("テスト|测试|[我的了也还都已过]", " ", text)
    pairs = re.findall(r"(?=([\u30a0-\u9fff]{2}))", text)
    spelt = words(re.sub(r"[\u3040-\u9fff]|(?<=\b[dljDLJ])['’]", " ", text))
    stems = [re.sub("(?<=...)(?:s|ed|ing|e)$", "", word)[:6] for word in spelt if word not in _PLAIN_WORDS]
    return frozenset(pairs + stems)


def _asserting_clauses(text: str) -> list[tuple[str, str]]:
    """Return each clause with its kind. Of two kinds that fit one clause, the one that is listed first says more."""
    by_end: dict[int, tuple[str, str]] = {}
    for kind, phrase, required in _patterns():
        for match in phrase.finditer(text) if required.search(text) else ():
            start, end = match.span()
            before, after = text[max(0, start - 200) : start], text[end : end + 200]
            opening, closing = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]
            # "If it helps, I've attached it" is a claim all the same.
            is_past = _OWN_PAST.match(match[0])
            conditional = SUPPOSED.search(
                (opening if is_past else before) + match[0][:2]
            ) or _CONDITION.match(after)
            negated = _DENIED.search(opening) and not match[0].startswith("I")
            denied = _DENIED_AROUND.search(opening + match[0] + closing[:4]) or _ENDS_DENIED.search(closing)
            clause = opening + match[0] + closing
            if not (conditional or negated or denied) and required.search(clause):
                by_end.setdefault(end + len(closing), (kind, clause))
    return [by_end[end] for end in sorted(by_end)]


@cache
def _patterns() -> list[tuple[str, re.Pattern[str], re.Pattern[str]]]:
    return [
        (kind, re.compile(phrase, re.IGNORECASE), re.compile(required, re.IGNORECASE))
        for kind, phrases in PHRASES.items()
        for phrase, required in phrases.items()
    ]
