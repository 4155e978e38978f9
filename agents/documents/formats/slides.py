"""A presentation's slides, with their tables, charts, diagrams, speaker notes and comments."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from pptx.package import Package as Presentation
from pptx.shapes.group import GroupShape

from agents.documents.formats.cells import cell_text
from agents.documents.formats.layout import table_row
from agents.documents.formats.office import Package, plain_text
from agents.documents.pages import Page


def pages(body: bytes, package: Package) -> Iterator[Page]:
    # `pptx.Presentation` would turn down slide shows and templates.
    main: Any = Presentation.open(io.BytesIO(body)).main_document_part
    # python-pptx renames the slides' parts, so their names in the archive come from the archive.
    relations = package.relations(package.main)
    for entry in main.presentation.element.iterfind("{*}sldIdLst/{*}sldId"):
        slide, part = main.related_slide(entry.rId), relations[entry.rId].target
        lines = ["(This slide is hidden.)"] if slide.element.get("show") in ("0", "false") else []
        lines += _shapes(slide.shapes, slide.shapes.title)
        lines += [plain_text(package.xml(diagram)) for diagram in package.related(part, "diagramData")]
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            lines.append(f"Speaker notes: {notes.text}")
        for comments in package.related(part, "comments"):
            lines += [f"Comment: {plain_text(comment)}" for comment in package.xml(comments)]
        yield Page("\n".join(lines))


def _shapes(shapes: Iterable[Any], title: Any = None) -> Iterator[str]:
    """Shapes are stored from back to front, and are read from the title down."""
    for shape in sorted(shapes, key=lambda shape: (shape != title, shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif shape.has_text_frame and shape.text_frame.text.strip():
            yield f"# {shape.text_frame.text}" if shape == title else shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield from _table(shape.table)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)
        elif description := shape.element.xpath("string(.//p:cNvPr/@descr)"):
            yield f"Picture: {description}"


def _table(table: Any) -> Iterator[str]:
    above: dict[int, str] = {}
    for row in table.rows:
        cells = {at: cell.text for at, cell in enumerate(row.cells)}
        cells |= {at: above.get(at, "") for at, cell in enumerate(row.cells) if cell._tc.vMerge}
        yield table_row(cells.values())
        above = cells


def _chart(chart: Any) -> Iterator[str]:
    """Every type of chart stores its series alike, and python-pptx knows only some types."""
    title = chart.element.find("{*}chart/{*}title")
    yield f"Chart: {'' if title is None else plain_text(title)}"
    heading = None
    for series in chart.element.iter("{*}ser"):
        labels = _points(series, "cat") or _points(series, "xVal")
        values = _points(series, "val") or _points(series, "yVal")
        if labels != heading:
            heading = labels
            yield table_row(["", *labels.values()])
        number_format = series.findtext("{*}val//{*}formatCode") or "General"
        cells = [_number(values.get(at, ""), number_format) for at in labels or values]
        yield table_row([series.findtext("{*}tx//{*}v") or "", *cells])


def _points(series: Any, name: str) -> dict[str, str]:
    """Give a series's labels or values by position. Grouped labels have one for each level."""
    points: dict[str, str] = {}
    for point in series.iterfind(f"{{*}}{name}//{{*}}pt"):
        at = point.get("idx")
        points[at] = f"{point.findtext('{*}v') or ''} {points.get(at, '')}".strip()
    return points


def _number(text: str, number_format: str) -> str:
    try:
        return cell_text(float(text), number_format)
    except ValueError:
        return text
