"""A finished draft as the person gets it: a summary, a Markdown file and a web page."""

import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from html import escape
from mimetypes import guess_type
from pathlib import Path, PurePosixPath
from string import Template
from urllib.parse import quote, unquote
from zoneinfo import ZoneInfo

from markdown_it import MarkdownIt

from agents import evidence
from agents.context import current_turn
from agents.evidence.text import literal
from agents.patterns.group import paragraphs, section
from agents.patterns.report.material import ReportState, format_gaps

SUMMARY_CHARACTERS = 1_200
PAGE = Path(__file__).with_name("page.html")
_CHART = re.compile(r"out/.+\.(?:png|jpe?g|gif|svg)", re.IGNORECASE)
_IMAGE = re.compile(r"!\[([^\[\]\n]*)\]\(<?([^()<>\n]*)>?\)")


class _Markdown(MarkdownIt):
    """Allows no raw HTML, and no image but an embedded chart, so that the page runs and loads nothing."""

    def __init__(self, charts: Mapping[str, bytes] | None = None) -> None:
        super().__init__("js-default")
        self.charts = charts or {}

    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:")) or unquote(url) in self.charts

    def html(self, markdown: str) -> str:
        tokens = self.parse(markdown)
        for image in (child for token in tokens for child in token.children or () if child.type == "image"):
            name = unquote(str(image.attrs["src"]))
            if name in self.charts:
                image.attrs["src"] = (
                    f"data:{guess_type(name)[0]};base64,{b64encode(self.charts[name]).decode()}"
                )
            else:
                image.type = "text"
        return str(self.renderer.render(tokens, self.options, {}))


@dataclass(frozen=True)
class Article:
    title: str
    text: str
    """The report with the marks of the evidence check, and still without its numbered sources."""
    summary: str

    async def save(self, path: str) -> None:
        turn = current_turn()
        document = await evidence.render_document(self.text, turn)
        placed = {unquote(target) for _, target in _IMAGE.findall(document)}
        charts = {name: await turn.files.read(at) for name, at in (await _charts()).items() if name in placed}
        html = page(self.title, document, charts)
        await turn.files.save({f"{path}.md": document.encode(), f"{path}.html": html.encode()})


async def build_article(state: ReportState) -> Article:
    turn = current_turn()
    draft = _with_chart_names(state["draft"], await _charts())
    body = (await evidence.render_checked(draft, turn, receipts=False)).said
    title, name = literal.plain(state["title"], 200), PurePosixPath(state["path"]).name
    heading = f"# {title}"
    if body.startswith("# "):
        heading, _, body = body.partition("\n")
    objection = literal.plain(state["objection"], 600)
    warning = f"**This draft did not pass review.** {objection}" if objection else ""
    missing = format_gaps(state)
    if not state["analysis"]:
        missing += "\n- The findings were not compared with each other: the analyst did not finish."
    missing = missing.strip()
    summary = paragraphs(
        warning,
        f"**{title}**",
        _opening(_IMAGE.sub("", body)),
        f"Not covered:\n{missing}" if missing else "",
        f"The full report is attached as `{name}.md` and `{name}.html`.",
    )
    date = f"*{datetime.now(ZoneInfo(turn.person.timezone)):%Y-%m-%d}*"
    text = paragraphs(warning, heading, date, body.strip("\n"), section("Not covered", missing))
    return Article(state["title"], text, summary)


async def list_charts() -> str:
    """The thread's charts, each as the Markdown that places it in a report."""
    return "\n".join(f"- `![caption]({quote(name)})`" for name in await _charts())


def page(title: str, markdown: str, charts: Mapping[str, bytes] | None = None) -> str:
    template = Template(PAGE.read_text(encoding="utf-8"))
    return template.substitute(title=escape(title), body=_Markdown(charts).html(markdown))


async def _charts() -> dict[str, str]:
    """The path of each picture in `out/`, by the name under which it is attached."""
    paths = sorted(filter(_CHART.fullmatch, await current_turn().files.listing()))
    return {PurePosixPath(path).name: path for path in paths}


def _with_chart_names(draft: str, charts: Mapping[str, str]) -> str:
    """Point each image of the workspace at its attached file, or mark it if there is none."""

    def place(image: re.Match[str]) -> str:
        if "//" in image[2]:
            return image[0]
        name = PurePosixPath(unquote(image[2])).name
        return (
            f"![{image[1]}]({quote(name)})" if name in charts else f"{image[1]} (unverified: no such chart)"
        )

    return _IMAGE.sub(place, draft)


def _opening(markdown: str) -> str:
    """The whole blocks of the first section that fit, and at least one."""
    lines, blocks = markdown.split("\n"), list[str]()
    for token in _Markdown().parse(markdown):
        if token.level or not token.map:
            continue
        block = "\n".join(lines[token.map[0] : token.map[1]]).strip()
        if blocks and (token.type == "heading_open" or sum(map(len, [*blocks, block])) > SUMMARY_CHARACTERS):
            break
        if token.type not in ("heading_open", "hr"):
            blocks.append(block)
    return paragraphs(*blocks)
