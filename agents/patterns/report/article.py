"""A finished draft as the person gets it: a summary, a Markdown file and a web page."""

from dataclasses import dataclass
from html import escape
from pathlib import Path, PurePosixPath
from string import Template

from markdown_it import MarkdownIt

from agents import evidence
from agents.context import current_turn
from agents.evidence.text import literal
from agents.patterns.group import paragraphs, section
from agents.patterns.report.material import Reporting, gaps

SUMMARY_CHARACTERS = 1_200
PAGE = Path(__file__).with_name("page.html")


class _Markdown(MarkdownIt):
    """No raw HTML and no image, so that the page runs and loads nothing."""

    def __init__(self) -> None:
        super().__init__("js-default")
        self.disable("image")

    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


@dataclass(frozen=True)
class Article:
    title: str
    text: str
    """Marked by the evidence check, and still without its numbered sources."""
    summary: str

    async def save(self, path: str) -> None:
        turn = current_turn()
        document = await evidence.render_document(self.text, turn)
        html = page(self.title, document)
        await turn.files.save({f"{path}.md": document.encode(), f"{path}.html": html.encode()})


async def of(state: Reporting) -> Article:
    body = (await evidence.render_checked(state["draft"], current_turn(), receipts=False)).said
    title, name = literal.plain(state["title"], 200), PurePosixPath(state["path"]).name
    objection = literal.plain(state["objection"], 600)
    warning = f"**This draft did not pass review.** {objection}" * bool(objection)
    unanalysed = "- The findings were not compared with each other: the analyst did not finish."
    missing = "\n".join(filter(None, [gaps(state), unanalysed * (not state["analysis"])]))
    heading = f"# {title}" * (not body.startswith("# "))
    summary = paragraphs(
        warning,
        f"**{title}**",
        _opening(body),
        f"Not covered:\n{missing}" * bool(missing),
        f"The full report is attached as `{name}.md` and `{name}.html`.",
    )
    return Article(
        state["title"], paragraphs(warning, heading, body, section("Not covered", missing)), summary
    )


def page(title: str, markdown: str) -> str:
    template = Template(PAGE.read_text(encoding="utf-8"))
    return template.substitute(title=escape(title), body=_Markdown().render(markdown))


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
