"""The shapes in which a group of souls can work."""

from pydantic import BaseModel

OPTIONS: dict[str, type[BaseModel]] = {}
"""Each pattern by name, with the model of its `options`. Its graph is `agents.patterns.<name>.build`."""
