"""Web search: Tavily, or DuckDuckGo when there is no key or Tavily fails."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import httpx
from langchain_core.tools import ToolException

from agents.models.backoff import Backoff, retry_after
from agents.seam import Check
from agents.web.config import WebConfig

log = logging.getLogger(__name__)

RESULTS = 5
MAX_QUERY = 400
"""Tavily's limit, in characters."""
TAVILY_WINDOW = 20.0
DUCKDUCKGO_WINDOW = 3.0
PATIENCE = 70.0
_TAVILY_ADVICE = {
    401: "Tavily refused the key. Check TAVILY_API_KEY.",
    432: "Tavily's credit is used up.",
    433: "Tavily's spending limit is reached.",
}

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Result:
    url: str
    title: str
    text: str


@dataclass
class SearchFailed(Exception):
    reason: str
    may_pass: bool = True
    retry_after: float | None = None


def duckduckgo(query: str) -> Rows:
    """Blocks. Each row has `href`, `title` and `body`."""
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        return DDGS(timeout=10).text(query, max_results=RESULTS, backend="duckduckgo")
    except DDGSException as error:
        # ddgs raises the same for a search with no results as for one that was turned away.
        raise SearchFailed("DuckDuckGo found nothing or did not answer.") from error


class Search:
    def __init__(self, config: WebConfig, duckduckgo: Callable[[str], Rows]) -> None:
        self._config, self._duckduckgo = config, duckduckgo
        self._threads = ThreadPoolExecutor(4, "duckduckgo")
        # httpx's pool slows down with each request that waits in it.
        self._places = asyncio.Semaphore(50)
        self._http: httpx.AsyncClient | None = None

    async def find(self, query: str) -> list[Result]:
        """Raises `ToolException`."""
        query = " ".join(query.split())[:MAX_QUERY]
        if not query:
            raise ToolException("The query is empty.")
        reasons = []
        engines = [(self._ask_tavily, TAVILY_WINDOW)] if self._config.tavily_key else []
        for ask, window in [*engines, (self._ask_duckduckgo, DUCKDUCKGO_WINDOW)]:
            try:
                return await _with_retries(ask, query, window)
            except SearchFailed as failure:
                log.warning("Search failed: %s", failure.reason)
                reasons.append(failure.reason)
        raise ToolException(f"The search failed. {' '.join(reasons)} Try other words, or say that it failed.")

    async def check(self) -> Check:
        if not self._config.tavily_key:
            return Check("search", True, "DuckDuckGo (not contacted). TAVILY_API_KEY switches to Tavily.")
        try:
            await self._ask_tavily("LangGraph")
        except SearchFailed as failure:
            return Check("search", False, failure.reason)
        return Check("search", True, "Tavily answers")

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._http:
            await self._http.aclose()

    async def _ask_tavily(self, query: str) -> list[Result]:
        from tavily import AsyncTavilyClient, errors  # type: ignore[import-untyped]

        # The SDK's own errors drop the response, and Retry-After with it.
        self._http = self._http or httpx.AsyncClient(event_hooks={"response": [_raise_failure]})
        try:
            tavily = AsyncTavilyClient(
                self._config.tavily_key, api_base_url=self._config.tavily_url, client=self._http
            )
            async with self._places:
                reply = await tavily.search(query, search_depth="advanced", max_results=RESULTS, timeout=30)
            return _results(reply["results"], "url", "content")
        except (httpx.HTTPError, httpx.InvalidURL, errors.TimeoutError) as error:
            raise SearchFailed("Tavily cannot be reached. Check the network and TAVILY_API_URL.") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise SearchFailed("Tavily's reply could not be read. Check TAVILY_API_URL.") from error

    async def _ask_duckduckgo(self, query: str) -> list[Result]:
        rows = await asyncio.get_running_loop().run_in_executor(self._threads, self._duckduckgo, query)
        return _results(rows, "href", "body")


async def _with_retries(
    ask: Callable[[str], Awaitable[list[Result]]], query: str, window: float
) -> list[Result]:
    backoff = Backoff(PATIENCE)
    while True:
        try:
            return await ask(query)
        except SearchFailed as failure:
            pause = backoff.pause(window, failure.retry_after) if failure.may_pass else None
            if pause is None:
                raise
            await asyncio.sleep(pause)


async def _raise_failure(response: httpx.Response) -> None:
    if (status := response.status_code) != 200:
        raise SearchFailed(
            _TAVILY_ADVICE.get(status, f"Tavily answered HTTP {status}."),
            may_pass=status in (408, 429) or status >= 500,
            retry_after=retry_after(response.headers.get("Retry-After")),
        )


def _results(rows: Rows, url: str, text: str) -> list[Result]:
    found = (Result(row.get(url) or "", row.get("title") or "", row.get(text) or "") for row in rows)
    return [result for result in found if result.url.lower().startswith(("http://", "https://"))][:RESULTS]
