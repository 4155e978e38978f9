"""What takes the place of the web and of the operator's tools, so that a run has no effect outside."""

import math
import re

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from agents.evaluation.case_run import current_run
from agents.evaluation.cases import read_data
from agents.evidence.urls import url_key
from agents.web.config import WebConfig
from agents.web.search import Result
from agents.web.tools import Web

RESULTS = 3
OWN_RESULTS = 5
OWN_EXCERPT = 1_000


class FixedWeb(Web):
    """The pages of `data/pages.yaml`, or those that one of the operator's own cases brings.

    A search shows a fixed page's first paragraph, so the rest has to be read.
    """

    def __init__(self) -> None:
        super().__init__(WebConfig())
        pages = (Result(url, page["title"], page["text"].strip()) for url, page in read_data("pages").items())
        self._pages = {url_key(page.url): page for page in pages}
        self._words = {page: _words(f"{page.title} {page.text}") for page in self._pages.values()}

    async def find(self, query: str) -> list[Result]:
        if (own := _own_pages()) is not None:
            # They are what a real search once gave for this request, so any query finds the closest of them.
            own.sort(key=lambda page: -len(_words(query) & _words(f"{page.title} {page.text}")))
            return [Result(page.url, page.title, page.text[:OWN_EXCERPT]) for page in own[:OWN_RESULTS]]
        relevance: dict[Result, float] = {}
        for word in sorted(_words(query)):
            having = [page for page, words in self._words.items() if word in words]
            for page in having if len(having) < len(self._words) / 2 else ():
                relevance[page] = relevance.get(page, 0) + math.log(len(self._words) / len(having))
        best = sorted(relevance, key=relevance.__getitem__, reverse=True)[:RESULTS]
        return [Result(page.url, page.title, page.text.partition("\n")[0]) for page in best]

    async def fetch(self, url: str) -> Result:
        own = _own_pages()
        pages = self._pages if own is None else {url_key(page.url): page for page in own}
        if page := pages.get(url_key(url)):
            return page
        raise ToolException("The site answered HTTP 404. Try another source.")


def _own_pages() -> list[Result] | None:
    run = current_run.get(None)
    if not run or not run.case.file:
        return None
    return [Result(page.url, page.title, page.text) for page in run.case.file.pages]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def disabled_tool(tool: BaseTool) -> BaseTool:
    """A tool that looks the same to a model, and does nothing."""

    async def decline(**_arguments: object) -> str:
        raise ToolException("This tool is switched off for now. Go on without it.")

    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.tool_call_schema,
        coroutine=decline,
        metadata=tool.metadata,
        handle_tool_error=True,
    )
