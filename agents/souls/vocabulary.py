"""The names that the runtime offers to souls. It is passed in, so that checking souls imports no runtime."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from pydantic import BaseModel


@dataclass(frozen=True)
class Vocabulary:
    tools: Collection[str]
    providers: Collection[str]
    patterns: Mapping[str, type[BaseModel]]
    """Each pattern's model of `options`. Its validators get the context `{"members": soul.members}`."""
