"""Splits text into the terms that are stored and searched for, in the same way for both databases.

A term holds only letters, digits, marks and `_`, so it is never syntax in a full-text query.
"""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
from Stemmer import Stemmer  # type: ignore[import-not-found]

from bot.database.interface import digest

Word = frozenset[str]
"""The terms that stand for one word. Two words match if they share a term."""

MOST_CHARACTERS = 40_000
MOST_TERMS = 10_000
LONGEST_TERM = 64
COMPOUND_LENGTHS = range(12, 33)
SHORTEST_HALF = 5
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Script=Thai}\p{Script=Lao}\p{Script=Khmer}\p{Script=Myanmar}"
LETTERS = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]*"
TOKEN = regex.compile(
    rf"(?V1)(?P<unspaced>[[{UNSPACED}]&&[\p{{L}}\p{{N}}\p{{M}}]]+)|{LETTERS}(?:(?:_+|[-./:@]){LETTERS})*"
)
JOINER = regex.compile(r"[-_./:@]+")
CAMEL_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
CONTRACTION = regex.compile(r"(?i)(?<=\p{L})['’](?:s|t|d|m|re|ve|ll)\b")
INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
STACKED_MARKS = regex.compile(r"[\p{M}\uff9e\uff9f]{8,}")
"""No language has so many in a row, and normalising them takes quadratic time."""
LANGUAGE_SIGN = regex.compile(r"(?<=(?<![a-zA-Z0-9])[a-zA-Z])(?:\+\+|#)(?![a-zA-Z])")
"""As in C++ and F#."""
ACCENT = regex.compile("[\u0300-\u036f]")
CYRILLIC = regex.compile(r"\p{Cyrillic}")
WORD_SIGN = regex.compile(r"[\p{Han}\p{Hangul}]")

# A message is too short to tell its language, so a word gets the stem of each language of its script.
LATIN_STEMMERS = (Stemmer("english", 0), Stemmer("german", 0))
RUSSIAN = Stemmer("russian", 0)


def fold(text: str) -> str:
    """Drop letter case and accents."""
    return unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFD", text.casefold())))


@lru_cache(maxsize=20_000)
def stems(word: str) -> Word:
    if not word.isalpha():
        return frozenset([fold(word)[:LONGEST_TERM]])
    if CYRILLIC.match(word):
        return frozenset([fold(RUSSIAN.stemWord(word.casefold()))])
    return frozenset(stemmer.stemWord(fold(word)) for stemmer in LATIN_STEMMERS)


def words(text: str) -> Iterator[tuple[str, Word]]:
    """Yield each word as it is written, with its terms. An identifier comes whole and then in parts."""
    text = STACKED_MARKS.sub("", INVISIBLE.sub("", text[:MOST_CHARACTERS]))
    text = unicodedata.normalize("NFKC", text)[:MOST_CHARACTERS]
    text = LANGUAGE_SIGN.sub(lambda sign: "sharp" if sign[0] == "#" else "plusplus", text)
    for match in TOKEN.finditer(CONTRACTION.sub("", text)):
        if match["unspaced"]:
            yield from ((piece, frozenset([piece])) for piece in _pieces(match[0]))
            continue
        parts = JOINER.split(match[0])
        if len(parts) > 1:
            yield match[0], frozenset([fold("_".join(parts))[:LONGEST_TERM]])
        for part in parts:
            yield part[:LONGEST_TERM], stems(part[:LONGEST_TERM])
            if not part[1:].islower() and len(humps := CAMEL_HUMP.split(part)) > 1:
                yield from ((hump, stems(hump[:LONGEST_TERM])) for hump in humps)


def _pieces(run: str) -> list[str]:
    """Split a script that has no spaces into overlapping pairs, and the signs that can be words alone."""
    pairs = [run[start : start + 2] for start in range(len(run) - 1)]
    return [*pairs, *WORD_SIGN.findall(run)] if pairs else [run]


def terms_of(text: str) -> set[str]:
    """Return the terms to store for a text."""
    terms: set[str] = set()
    for written, word in words(text):
        if len(terms) > MOST_TERMS:
            break
        terms |= word
        if len(written) in COMPOUND_LENGTHS and written.istitle() and written.isalpha():
            terms.update(*map(stems, _halves(written)))
    return terms - {""}


def _halves(noun: str) -> Iterator[str]:
    """German joins nouns, as in "Datenbankmigration". With no dictionary, each place to split one is tried."""
    for split in range(SHORTEST_HALF, len(noun) - SHORTEST_HALF + 1):
        yield from (noun[:split], noun[split:])


def label(kind: str, value: str) -> str:
    """Return a term that no text gives, by which the full-text index can filter on a channel or an author."""
    return f"_{_short_hash(kind, value)}"


@lru_cache(maxsize=5_000)
def _short_hash(kind: str, value: str) -> str:
    return digest(kind, value)[:10]
