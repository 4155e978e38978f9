"""Citations of a repository's lines. The source of such an excerpt names its lines in its URL, as in `#L3-L9`."""

import re
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from agents.seam import Source

_LINES = re.compile(r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?")
_BEFORE_LINE_NUMBER = re.compile(
    r"(?:\b(?:lines?|ll?\.|zeilen?|lignes?|l[ií]neas?|linhas?|строк\w*) |\bL|\w\.[a-z]{1,5}:)"
    r"(?:L?\d+ ?(?:[-–,:]|to|and|through|bis|und|à|et|y) ?L?)*$",
    re.IGNORECASE,
)
_AFTER_LINE_NUMBER = re.compile(r"(?:[-–〜~]\d+)? ?行目")


def is_line_number(before: str, after: str) -> bool:
    """Say whether the number between these texts is a place in a file, which the file's text cannot back."""
    return bool(_BEFORE_LINE_NUMBER.search(before) or _AFTER_LINE_NUMBER.match(after))


def cites_unread_lines(url: str, sources: Sequence[Source]) -> bool:
    """Say whether a link begins or ends at a line that none of its file's excerpts holds."""
    cited = _line_range(url)
    if not cited or not sources or not all(map(_is_excerpt, sources)):
        return False
    read = [lines for source in sources if (lines := _line_range(source.url))]
    return not all(any(first <= line <= last for first, last in read) for line in cited)


def listed_url(source: Source) -> str:
    """In a list of sources a file is named whole, since the lines that were read last may not be those cited."""
    return source.url.partition("#")[0] if _is_excerpt(source) else source.url


def _is_excerpt(source: Source) -> bool:
    """A web page that was fetched by such an address was read whole, and has a title of its own."""
    return bool(_line_range(source.url)) and unquote(urlsplit(source.url).path).endswith(f"/{source.title}")


def _line_range(url: str) -> tuple[int, int] | None:
    match = _LINES.fullmatch(url.partition("#")[2])
    return (int(match[1]), int(match[2] or match[1])) if match else None
