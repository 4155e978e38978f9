"""Inline rules that read `*`, `_`, `~` and `\\` as models mean them, where CommonMark would lose characters.

CommonMark takes the stars of `2*3*4` for emphasis, and leaves those of `**结论：**可以` as text because it
expects a space after punctuation. Where a mark could be either, it is kept as a character.
"""

import re
import string

import regex
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.emphasis import tokenize as tokenize_emphasis
from markdown_it.rules_inline.state_inline import Delimiter
from markdown_it.rules_inline.strikethrough import tokenize as tokenize_strikethrough

NEARBY = 80
"""How far a rule looks around a mark, which keeps parsing linear."""

_LETTER = regex.compile(r"[\p{L}\p{M}\p{N}]")
_OPERAND = regex.compile(r"[A-Za-z0-9\p{Greek}]")
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]")
"""Scripts in which the next word or particle follows with no space."""
_WIDE_PUNCTUATION = re.compile(r"[\u3001-\u303f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65]")
_FORMULA = regex.compile(r"[=＝×÷≈]|等于|等於|公式|[长長宽寬高深厚縦横幅底][度さ]?\*[长長宽寬高深厚縦横幅底]")
"""Signs that the stars between words multiply them, as in `长*宽*高` and `总价=单价*数量*折扣`."""
_PHRASE = regex.compile(r"\*[\p{L}“「『《][^*\n]*(?<!\s)\*(?![*\d])")
_CLAUSE_END = re.compile(r"[，。；！？、\n]|[,.;!?] ")
_DUNDER = re.compile(r"__[a-z][a-z0-9_]{0,40}__")
_ESCAPE = re.compile(r"\\(.)")


def emphasis(state: StateInline, silent: bool) -> bool:
    start, known = state.pos, len(state.delimiters)
    if not silent and (name := _DUNDER.match(state.src, start, state.posMax)):
        state.pending += name[0]
        state.pos = name.end()
        return True
    if not tokenize_emphasis(state, silent):
        return False
    beside_unspaced = UNSPACED.search(state.src[max(start - 1, 0) : state.pos + 1])
    if state.src[start] == "*" or (state.pos - start == 2 and beside_unspaced):
        _reconsider(state, start, state.delimiters[known:])
    return True


def strikethrough(state: StateInline, silent: bool) -> bool:
    start, known = state.pos, len(state.delimiters)
    if not tokenize_strikethrough(state, silent):
        return False
    _reconsider(state, start, state.delimiters[known:])
    return True


def keep_backslash(state: StateInline, silent: bool) -> bool:
    """A word in which a backslash precedes a letter is a path, a pattern or TeX, so it holds no escapes."""
    pair = state.src[state.pos : min(state.pos + 2, state.posMax)]
    if silent or len(pair) < 2 or pair[0] != "\\" or pair[1] not in string.punctuation:
        return False
    start = max(state.pos - NEARBY, 0)
    before = state.src[start : state.pos + 1].split()[-1][:-1]
    word = before + state.src[state.pos : state.pos + NEARBY].split()[0]
    # A word that the window cut could be read from the middle of an escape.
    if len(before) == NEARBY or not any(escaped.isalpha() for escaped in _ESCAPE.findall(word)):
        return False
    state.pending += pair
    state.pos += 2
    return True


def _reconsider(state: StateInline, start: int, run: list[Delimiter]) -> None:
    before = state.src[start - 1] if start else " "
    after = state.src[state.pos : min(state.pos + 2, state.posMax)].ljust(2)
    single = state.pos - start == 1
    # As in `这是*斜体*文字`, where no space can set the mark apart.
    in_unspaced_prose = single and UNSPACED.match(before) and _starts_phrase(state, start)
    for delimiter in run:
        delimiter.open = bool(in_unspaced_prose) or _may_open(before, after, single, delimiter.open)
        delimiter.close = _may_close(before, after[0], single, delimiter.close)


def _starts_phrase(state: StateInline, start: int) -> bool:
    """Say whether a star has a word after it and a partner nearby, and its clause is no formula."""
    before = _CLAUSE_END.split(state.src[max(start - NEARBY, 0) : start])[-1]
    after = state.src[start : min(start + NEARBY, state.posMax)]
    if not _PHRASE.match(after):
        return False
    return not _FORMULA.search(before + _CLAUSE_END.split(after)[0])


def _may_open(before: str, following: str, single: bool, in_commonmark: bool) -> bool:
    after = following[0]
    # As in `COUNT(*)` and `src/**/*.py`.
    if after.isspace() or after in "),;]}" or before == after == "/":
        return False
    if single:
        # As in `a*b`, `(a+b)*c`, `.*`, `*.py` and `*/5`.
        in_term = _LETTER.match(before) or before in ")]}./\\%=+-^"
        return in_commonmark and not in_term and after != "/" and not re.match(r"\.\w", following)
    if (_OPERAND.match(before) or before in ")]") and (_OPERAND.match(after) or after in "(-"):
        return False
    return in_commonmark or bool(UNSPACED.match(before) or _WIDE_PUNCTUATION.match(after))


def _may_close(before: str, after: str, single: bool, in_commonmark: bool) -> bool:
    if before.isspace() or before in "([{" or before == after == "/":
        return False
    if after.isascii() and after.isdigit() and (_OPERAND.match(before) or before in ")]"):
        return False
    if UNSPACED.match(after) or _WIDE_PUNCTUATION.match(before):
        return True
    if single:
        return in_commonmark and not _LETTER.match(after)
    return in_commonmark or before in ':.!?%)"`।॥؟۔…”»'
