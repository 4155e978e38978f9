"""Reads a query: the words to look for, and the people and dates that it may name."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.index.terms import Word, fold, label, words

MOST_WORDS = 24
MOST_CHARACTERS = 1000
STOP_WORDS = frozenset(
    """
    a about after all also am an and any are as at be been before being both but by can could did do does doing
    for from had has have having he her hers him his how i if in into is it its me my of on or our she should so
    some such than that the their them then there these they this those to us was we were what when where which
    while who whom whose why will with would you your
    aber auf aus bei das dass dem den der des die ein eine einem einen einer er es für haben hat ich im ist mit
    oder sich sie sind über um und vom von wann war warum welche wer wie wir wird wo wurde zu zum zur
    а бы был была были было в во где для же за и из к как какой когда кто ли мы на о об он она они от по почему
    с со у что это я
    的 了 是 在 吗 呢 么 什 什么 我 们 我们
    """.split()  # noqa: SIM905
)
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
DAY = 24 * 3600
DAY_NUMBER = r"(\d\d?)(?:st|nd|rd|th)?"
WRITTEN_DATE = re.compile(
    rf"\b(?:{DAY_NUMBER} (?:of )?)?({'|'.join(MONTHS)})(?: {DAY_NUMBER})?,? ?(20\d\d)\b"
)
ISO_DATE = re.compile(r"\b(20\d\d)-(\d\d)-(\d\d)\b")


@dataclass(frozen=True)
class Query:
    words: list[Word]
    """A word also matches the messages whose author has it for a name."""
    names: frozenset[str]
    """The labels that an author would have whom the query names."""
    period: tuple[float, float] | None
    """When a date that the query names would have been talked about."""

    @classmethod
    def parse(cls, text: str) -> "Query":
        text = text[:MOST_CHARACTERS]
        found = [(written, word) for written, word in words(text) if all(word)]
        telling = [(written, word) for written, word in found if not _is_stop_word(written)] or found
        distinct = {word: written for written, word in telling}
        longest = sorted(distinct, key=lambda word: -len(distinct[word]))[:MOST_WORDS]
        names = {word: label("author", fold(distinct[word])) for word in longest}
        return cls([word | {names[word]} for word in longest], frozenset(names.values()), _period(text))


def _period(text: str) -> tuple[float, float] | None:
    """People tell of a day during the week after it."""
    if match := ISO_DATE.search(text):
        year, month, day = map(int, match.groups())
    elif match := WRITTEN_DATE.search(text.lower()):
        year, month, day = int(match[4]), MONTHS.index(match[2]) + 1, int(match[1] or match[3] or 0)
    else:
        return None
    try:
        start = datetime(year, month, day or 1, tzinfo=UTC).timestamp()
    except ValueError:
        return None
    return start - DAY, start + (7 if day else 35) * DAY


def _is_stop_word(written: str) -> bool:
    """In capitals it is a name, as in "IT" or "US"."""
    return written.lower() in STOP_WORDS and not (len(written) > 1 and written.isupper())
