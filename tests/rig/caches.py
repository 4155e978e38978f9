"""What the libraries work out from the source for every team, kept for the next. It is a quarter of a start."""

import dis
import inspect
from functools import cache, partial
from types import SimpleNamespace

from langchain_core.tools import base, structured
from langgraph.pregel import _utils


def install_caches():
    _remember_schemas()
    # LangGraph looks for subgraphs in the bytecode of each node.
    _utils.dis = SimpleNamespace(get_instructions=cache(lambda code: list(dis.get_instructions(code))))


def _remember_schemas():
    """Have LangChain keep the classes that it makes from the signature of a built-in tool."""
    from_function, subset, classes = structured.create_schema_from_function, base._create_subset_model, {}

    def remembered(key, build):
        try:
            known = key in classes
        except TypeError:  # An annotation or a default cannot be hashed.
            return build()
        if not known:
            classes[key] = build()
        return classes[key]

    def remembered_from_function(name, function, **options):
        build = partial(from_function, name, function, **options)
        if not getattr(function, "__module__", "").startswith("agents."):
            return build()
        signature = inspect.signature(function)
        return remembered((name, signature, str(signature), function.__doc__, repr(options)), build)

    def remembered_subset(name, model, fields, **options):
        key = name, model, tuple(fields), repr(options)
        return remembered(key, partial(subset, name, model, fields, **options))

    structured.create_schema_from_function = remembered_from_function
    base._create_subset_model = remembered_subset
