"""Checkpoints, kept apart for each turn of a thread.

A turn's checkpoints hold only that turn's messages; the conversation is stored once, by the chat side. So
storage grows linearly, a turn that waits for a reply does not block the next, and a stopped turn leaves
nothing to repair.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)
from langgraph.constants import START

T = TypeVar("T")


class Retrier(Protocol):
    async def __call__(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Repeat a database call until the database answers."""


def _in_namespace(config: RunnableConfig, namespace: str) -> RunnableConfig:
    return {**config, "configurable": {**config["configurable"], "checkpoint_ns": namespace}}


def _namespace(config: RunnableConfig) -> str:
    return str(config["configurable"].get("checkpoint_ns", ""))


def _scoped(config: RunnableConfig) -> RunnableConfig:
    return _in_namespace(config, f"{config['configurable']['turn']}/{_namespace(config)}")


class TurnCheckpoints(BaseCheckpointSaver[str]):
    def __init__(
        self,
        saver: BaseCheckpointSaver[str],
        with_retries: Retrier,
        delete_namespaces: Callable[[str, str], Awaitable[None]],
    ) -> None:
        """`delete_namespaces` deletes a thread's checkpoints by the start of their namespace, which no saver offers."""
        super().__init__(serde=saver.serde)
        self._delete_namespaces = delete_namespaces
        self._saver = saver
        self._with_retries = with_retries

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        saved = await self._with_retries(lambda: self._saver.aget_tuple(_scoped(config)))
        if saved is None:
            return None
        namespace = _namespace(config)
        parent = saved.parent_config and _in_namespace(saved.parent_config, namespace)
        return saved._replace(config=_in_namespace(saved.config, namespace), parent_config=parent)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        # A graph's input can be made again, and the checkpoint that follows at once holds it too.
        if metadata.get("source") == "input":
            return {"configurable": {**config["configurable"], "checkpoint_id": checkpoint["id"]}}
        saved = await self._with_retries(
            lambda: self._saver.aput(_scoped(config), checkpoint, metadata, new_versions)
        )
        return _in_namespace(saved, _namespace(config))

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        if not task_path.endswith(START):
            await self._with_retries(
                lambda: self._saver.aput_writes(_scoped(config), writes, task_id, task_path)
            )

    async def adelete_thread(self, thread_id: str) -> None:
        await self._with_retries(lambda: self._saver.adelete_thread(thread_id))

    async def delete_turn(self, thread_id: str, turn_id: str) -> None:
        await self._with_retries(lambda: self._delete_namespaces(thread_id, turn_id))

    async def latest(self, thread_id: str) -> str | None:
        async def look() -> list[CheckpointTuple]:
            return [s async for s in self._saver.alist({"configurable": {"thread_id": thread_id}}, limit=1)]

        return next((saved.checkpoint["id"] for saved in await self._with_retries(look)), None)

    def get_next_version(self, current: str | None, channel: None) -> str:
        return self._saver.get_next_version(current, channel)
