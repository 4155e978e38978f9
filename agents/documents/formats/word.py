"""A Word file's pages, as Word last laid them out, with tracked changes accepted.

It reads the XML itself: python-docx leaves out footnotes, text boxes and insertions, and mammoth leaves out
page breaks, headers and the numbers of clauses.
"""

from collections.abc import Iterator
from typing import Any

from agents.documents.formats.layout import cut_into_pages, table_row
from agents.documents.formats.office import Package, attribute, tag
from agents.documents.formats.word_numbering import Numbering
from agents.documents.pages import Page

_BREAK = "\0"
_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "Fallback", "rt"}
"""Deleted text, formatting, and the second copy of a drawing that is kept for older programs."""
_CHARACTERS = {"tab": "\t", "ptab": "\t", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnoteReference": "footnotes", "endnoteReference": "endnotes", "commentReference": "comments"}
_LONGEST_REAL_PAGE = 12_000


def pages(package: Package, notes: list[str]) -> Iterator[Page]:
    reader = _Reader(package)
    margins = [
        f"{kind.capitalize()}: {text}"
        for kind in ("header", "footer")
        for part in package.related(package.main, kind)
        if (text := reader.one_line(package.xml(part))) and not text.isdigit()
    ]
    texts = "\n".join([*dict.fromkeys(margins), reader.text(package.root)]).split(_BREAK)
    if not reader.was_laid_out or max(map(len, texts)) > _LONGEST_REAL_PAGE:
        texts = [page for text in texts for page in cut_into_pages(text.split("\n"))]
        if len(texts) > 1:
            notes.append(
                "The file does not record all its page breaks, so Word may number its pages otherwise."
            )
    return map(Page, texts)


class _Reader:
    def __init__(self, package: Package) -> None:
        self.was_laid_out = package.root.find(".//{*}lastRenderedPageBreak") is not None
        self._relations = package.relations(package.main)
        self._numbering = Numbering(package)
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in _NOTES.values()
            for part in package.related(package.main, kind)
            for note in package.xml(part)
        }
        self._page_has_text = False

    def text(self, parent: Any) -> str:
        return "".join(map(self._element, parent))

    def one_line(self, parent: Any) -> str:
        return " ".join(self.text(parent).replace(_BREAK, "").split())

    def _element(self, element: Any) -> str:
        name = tag(element)
        if name in _UNSEEN:
            return ""
        if name == "t":
            self._page_has_text = True
            return element.text or ""
        if name == "p":
            return self._paragraph(element)
        if name == "tbl":
            return self._table(element)
        if name == "r":
            return self._run(element)
        if name == "lastRenderedPageBreak" or (name == "br" and attribute(element, "type") == "page"):
            return self._page_break()
        if name == "br":
            return "\n"
        if name in _NOTES:
            return self._note(_NOTES[name], attribute(element, "id"))
        if name == "hyperlink" and (relation := self._relations.get(attribute(element, "id"))):
            label = self.text(element)
            return label if label == relation.target else f"{label} ({relation.target})"
        if name == "txbxContent":
            return f"\n{self.text(element)}"
        if name == "f":  # A fraction in an equation.
            return "/".join(f"({self.text(part)})" for part in element if tag(part) in ("num", "den"))
        return _CHARACTERS.get(name) or self.text(element)

    def _page_break(self) -> str:
        """Word records a break that was typed a second time, where the next page begins."""
        has_text, self._page_has_text = self._page_has_text, False
        return _BREAK if has_text else ""

    def _paragraph(self, paragraph: Any) -> str:
        before = ""
        if _is_on(paragraph.find("{*}pPr/{*}pageBreakBefore")):
            before = self._page_break()
        label, text = self._numbering.label(paragraph), self.text(paragraph)
        if text.startswith(_BREAK):
            before, text = _BREAK, text[1:]
        return f"{before}{label}{text}\n" if text.strip() else before

    def _run(self, run: Any) -> str:
        if _is_on(run.find("{*}rPr/{*}vanish")):
            return ""
        text = self.text(run)
        # Without the sign, 10 to the power of 6 would read as 106.
        if text.isdigit() and attribute(run.find("{*}rPr/{*}vertAlign"), "val") == "superscript":
            return f"^{text}"
        return text

    def _note(self, kind: str, note_id: str) -> str:
        """A note is put where it is referred to, so that it is on the page that it belongs to."""
        if (note := self._notes.pop((kind, note_id), None)) is None:
            return ""
        author = attribute(note, "author")
        label = f"Comment by {author}" if author else kind.removesuffix("s").capitalize()
        return f" [{label}: {self.one_line(note)}]"

    def _table(self, table: Any) -> str:
        lines, above = [], list[str]()
        for row in _children(table, "tr"):
            if row.find("{*}trPr/{*}del") is not None:
                continue
            cells = [""] * min(int(attribute(row.find("{*}trPr/{*}gridBefore"), "val") or 0), 63)
            for cell in _children(row, "tc"):
                text, merge = self.text(cell), cell.find("{*}tcPr/{*}vMerge")
                if merge is not None and attribute(merge, "val") != "restart" and len(cells) < len(above):
                    text += above[len(cells)]
                span = min(int(attribute(cell.find("{*}tcPr/{*}gridSpan"), "val") or 1), 63)
                cells += [text] + [""] * (span - 1)
            # Each cell of a row may record the same page break.
            before = _BREAK * max((cell.count(_BREAK) for cell in cells), default=0)
            above = [cell.replace(_BREAK, "") for cell in cells]
            lines.append(f"{before}{table_row(above)}\n")
        return "".join(lines)


def _children(parent: Any, name: str) -> Iterator[Any]:
    """Find the rows of a table or the cells of a row, also inside content controls."""
    for child in parent:
        if tag(child) == name:
            yield child
        elif tag(child) in ("sdt", "sdtContent", "customXml"):
            yield from _children(child, name)


def _is_on(switch: Any) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")
