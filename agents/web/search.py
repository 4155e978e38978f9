"""Web search: Tavily, or the public engines through ddgs when there is no key or Tavily fails."""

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
from agents.web.tls import system_certificates

log = logging.getLogger(__name__)

RESULTS = 5
MAX_QUERY = 400
"""Tavily's limit, in characters."""
TAVILY_WINDOW = 20.0
PUBLIC_WINDOW = 3.0
"""For how many seconds a failing search is tried again."""
PATIENCE = 70.0
"""The most seconds to wait when a server asks for a longer pause."""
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
    transient: bool = True
    retry_after: float | None = None


def public_engines(query: str) -> Rows:
    """Ask one engine after another until there are enough results. This blocks.

    Each row has `href`, `title` and `body`.
    """
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        return DDGS(timeout=5).text(query, max_results=RESULTS, backend="auto")
    except DDGSException as error:
        # ddgs raises the same for a search with no results as for one that was turned away.
        raise SearchFailed("The public search engines found nothing or did not answer.") from error


class Search:
    def __init__(self, config: WebConfig, public_engines: Callable[[str], Rows]) -> None:
        self._config, self._public_engines = config, public_engines
        self._threads = ThreadPoolExecutor(8, "search")
        # httpx's pool slows down with each request that waits in it.
        self._slots = asyncio.Semaphore(50)
        self._http: httpx.AsyncClient | None = None

    async def find(self, query: str) -> list[Result]:
        """Give the results of the first service that answers. Raises `ToolException` if none does."""
        query = " ".join(query.split())[:MAX_QUERY]
        if not query:
            raise ToolException("The query is empty.")
        reasons = []
        engines = [(self._ask_tavily, TAVILY_WINDOW)] if self._config.tavily_key else []
        for ask, window in [*engines, (self._ask_public_engines, PUBLIC_WINDOW)]:
            try:
                return await _with_retries(ask, query, window)
            except SearchFailed as failure:
                log.warning("Search failed: %s", failure.reason)
                reasons.append(failure.reason)
        raise ToolException(f"The search failed. {' '.join(reasons)} Try other words, or say that it failed.")

    async def check(self) -> Check:
        """Search once, with the service that is asked first."""
        ask = self._ask_tavily if self._config.tavily_key else self._ask_public_engines
        try:
            found = await ask("LangGraph")
        except SearchFailed as failure:
            if self._config.tavily_key:
                return Check("search", False, failure.reason)
            # They turn servers away now and then, so one refusal does not show a broken set-up.
            advice = "Check the network, or set TAVILY_API_KEY."
            return Check("search", True, f"{failure.reason} {advice}", warning=True)
        if not found:
            advice = "Check TAVILY_API_URL, or set TAVILY_API_KEY if you have none."
            return Check("search", True, f"A search for a common word found nothing. {advice}", warning=True)
        if self._config.tavily_key:
            return Check("search", True, "Tavily answers")
        return Check("search", True, "The public search engines answer. TAVILY_API_KEY switches to Tavily.")

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._http:
            await self._http.aclose()

    async def _ask_tavily(self, query: str) -> list[Result]:
        from tavily import AsyncTavilyClient, errors  # type: ignore[import-untyped]

        # The SDK's own errors drop the response, and Retry-After with it.
        self._http = self._http or httpx.AsyncClient(
            verify=system_certificates(), event_hooks={"response": [_raise_failure]}
        )
        try:
            tavily = AsyncTavilyClient(
                self._config.tavily_key, api_base_url=self._config.tavily_url, client=self._http
            )
            async with self._slots:
                reply = await tavily.search(query, search_depth="advanced", max_results=RESULTS, timeout=30)
            return _results(reply["results"], "url", "content")
        except (httpx.HTTPError, httpx.InvalidURL, errors.TimeoutError) as error:
            raise SearchFailed("Tavily cannot be reached. Check the network and TAVILY_API_URL.") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise SearchFailed("Tavily's reply could not be read. Check TAVILY_API_URL.") from error

    async def _ask_public_engines(self, query: str) -> list[Result]:
        rows = await asyncio.get_running_loop().run_in_executor(self._threads, self._public_engines, query)
        return _results(rows, "href", "body")


async def _with_retries(
    ask: Callable[[str], Awaitable[list[Result]]], query: str, window: float
) -> list[Result]:
    backoff = Backoff(PATIENCE)
    while True:
        try:
            return await ask(query)
        except SearchFailed as failure:
            pause = backoff.pause(window, failure.retry_after) if failure.transient else None
            if pause is None:
                raise
            await asyncio.sleep(pause)


async def _raise_failure(response: httpx.Response) -> None:
    if (status := response.status_code) != 200:
        raise SearchFailed(
            _TAVILY_ADVICE.get(status, f"Tavily answered HTTP {status}."),
            transient=status in (408, 429) or status >= 500,
            retry_after=retry_after(response.headers.get("Retry-After")),
        )


def _results(rows: Rows, url: str, text: str) -> list[Result]:
    found = (Result(row.get(url) or "", row.get("title") or "", row.get(text) or "") for row in rows)
    return [result for result in found if result.url.lower().startswith(("http://", "https://"))][:RESULTS]
