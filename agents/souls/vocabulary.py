"""The names that the runtime offers to souls. It is passed in, so that checking souls imports no runtime."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import ClassVar

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """A pattern's own settings. Validators get the context `{"members": soul.members}`."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    also_reads: ClassVar[tuple[str, ...]] = ()
    """The keys of a working soul that mean something to this pattern too."""


@dataclass(frozen=True)
class Vocabulary:
    tools: Collection[str]
    """The built-in tools whose names nothing else may have."""
    providers: Collection[str]
    patterns: Mapping[str, type[Options]]
    replaceable_tools: Collection[str] = ()
    """The built-in tools that give way to a soul, a function or a server of the same name."""
