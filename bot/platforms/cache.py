"""A look-up whose caller chooses between a recent answer and a fresh one."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from async_lru import alru_cache

from bot.platforms.history import LIST_SECONDS

T = TypeVar("T")


class Cache(Generic[T]):
    def __init__(self, fetch: Callable[..., Coroutine[Any, Any, T]]) -> None:
        self._cached = alru_cache(maxsize=1024, ttl=LIST_SECONDS)(fetch)

    async def recent(self, *key: str) -> T:
        return await self._cached(*key)

    async def fresh(self, *key: str) -> T:
        """Answer from a request that starts after this call. Calls that are made together share it."""
        self._cached.cache_invalidate(*key)
        await asyncio.sleep(0)
        return await self._cached(*key)

    def clear(self) -> None:
        self._cached.cache_clear()
