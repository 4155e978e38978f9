"""Finds the parameters that ask for a `ToolContext`, hides them from the model, and fills them in."""

import inspect
import json
from collections.abc import Awaitable, Callable, Collection
from functools import wraps
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, create_model

import threadcrew
from agents.tools.own_context import TurnContext

AsyncFunction = Callable[..., Awaitable[Any]]
_API_NAMES = {"ToolContext": threadcrew.ToolContext, "threadcrew": threadcrew}
"""These are known in an annotation even if the file imports them only under `TYPE_CHECKING`."""


def context_parameters(function: Callable[..., Any]) -> list[str]:
    known = _API_NAMES | getattr(inspect.unwrap(function), "__globals__", {})
    found = []
    for name, parameter in inspect.signature(function).parameters.items():
        try:
            hints = get_type_hints(SimpleNamespace(__annotations__={name: parameter.annotation}), known)
        except NameError:
            # Building the schema reports this, if the schema needs the name.
            continue
        if _is_context(hints[name]):
            found.append(name)
    return found


def _is_context(hint: Any) -> bool:
    if get_origin(hint) in (Union, UnionType, Annotated):
        return any(map(_is_context, get_args(hint)))
    return hint is threadcrew.ToolContext


def with_context(function: AsyncFunction, names: Collection[str], *, has_artifact: bool) -> AsyncFunction:
    """Give the function without these parameters. With `has_artifact` it returns its result in a pair."""
    whole = inspect.signature(function)
    shown = whole.replace(parameters=[each for each in whole.parameters.values() if each.name not in names])

    @wraps(function)
    async def run(*arguments: Any, **named: Any) -> Any:
        named |= dict(zip(shown.parameters, arguments, strict=False))
        context = await TurnContext.open()
        try:
            result = await function(**named | dict.fromkeys(names, context))
        finally:
            context.end()
        notes = await context.store()
        return (_with_notes(result[0], notes), result[1]) if has_artifact else _with_notes(result, notes)

    run.__signature__ = shown  # type: ignore[attr-defined]
    run.__annotations__ = {name: hint for name, hint in function.__annotations__.items() if name not in names}
    return run


def _with_notes(result: Any, notes: list[str]) -> Any:
    if not notes:
        return result
    if result is None:
        return "\n".join(notes)
    return "\n".join([as_text(result), *notes])


def as_text(result: Any) -> str:
    try:
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    except (TypeError, ValueError):
        return str(result)


def schema_without(schema: Any, names: Collection[str]) -> Any:
    """LangChain's `@tool` has already made a field of each parameter."""
    if not (isinstance(schema, type) and issubclass(schema, BaseModel)):
        return schema
    fields: dict[str, Any] = {
        name: (field.annotation, field) for name, field in schema.model_fields.items() if name not in names
    }
    if len(fields) == len(schema.model_fields):
        return schema
    return create_model(schema.__name__, __doc__=schema.__doc__, __config__=schema.model_config, **fields)
