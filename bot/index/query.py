"""Reads a query: the words to look for, and the people and dates that it may name."""

from dataclasses import dataclass

from bot.index.terms import Word, words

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


@dataclass(frozen=True)
class Query:
    words: dict[Word, str]
    """Each word's terms, and how it was written."""

    @classmethod
    def parse(cls, text: str) -> "Query":
        found = [(written, word) for written, word in words(text[:MOST_CHARACTERS]) if all(word)]
        telling = [(written, word) for written, word in found if not _is_stop_word(written)] or found
        distinct = {word: written for written, word in telling}
        longest = sorted(distinct, key=lambda word: -len(distinct[word]))[:MOST_WORDS]
        return cls({word: distinct[word] for word in longest})


def _is_stop_word(written: str) -> bool:
    """In capitals it is a name, as in "IT" or "US"."""
    return written.lower() in STOP_WORDS and not (len(written) > 1 and written.isupper())
