"""How tables are written, and how text that has no pages of its own is cut into some."""

from collections.abc import Iterable, Iterator

PAGE_CHARACTERS = 6000


def table_row(cells: Iterable[str]) -> str:
    """Write a row between bars, without the empty cells at its end. An empty row gives no text."""
    texts = [" ".join(cell.split()).replace("|", "\\|") for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return f"| {' | '.join(texts)} |" if texts else ""


def cut_into_pages(lines: Iterable[str], *, repeat_header: bool = False) -> Iterator[str]:
    """A table's header is the fullest of its first rows, since a title may stand above it."""
    page: list[str] = []
    size, header = 0, None
    for line in filter(None, lines):
        if page and size + len(line) > PAGE_CHARACTERS:
            yield "\n".join(page)
            if header is None:
                header = max(page[:6], key=_filled_cells)
            page, size = [], 0
            if repeat_header and len(header) < PAGE_CHARACTERS / 2:
                page.append(header)
        page.append(line)
        size += len(line) + 1
    yield "\n".join(page)


def _filled_cells(row: str) -> int:
    return sum(bool(cell.strip("| ")) for cell in row.split(" | "))
