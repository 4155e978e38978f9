"""The `calculate` tool: arithmetic whose result the evidence check accepts."""

import ast
import asyncio
import math
import operator
from collections.abc import Iterable, Iterator

from langchain_core.tools import tool
from simpleeval import InvalidExpression, SimpleEval  # type: ignore[import-untyped]

from agents.context import current_turn
from agents.evidence.lookup.figures import figures
from agents.seam import ToolOutput

MAX_CHARACTERS = 500
_SYMBOLS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "$": "", "€": "", "£": "", "¥": ""})
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,  # It overflows at once, where a power of integers would run for minutes.
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "log": math.log,
    "max": max,
    "min": min,
    "round": lambda value, places=0: round(float(value), places),
    "sqrt": math.sqrt,
}
_SYNTAX = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Load, *_OPERATORS)
_CONSTANTS = {
    *range(13),
    *(10**power for power in range(13)),
    *(24, 26, 30, 31, 52, 60, 360, 365, 720, 730, 3600, 8760, 86400),  # Time.
    *(0.5, 1024, 1.8, 32, 273.15, 2.54, 0.3048, 3.281, 1.609, 1.609344, 0.4536, 2.205, 3.785),  # Measures.
    *(25.4, 10.764, 14.504, 9.81),
}
_USAGE = f"Use plain numbers such as 1200.5, + - * / ** ( ) and {', '.join(_FUNCTIONS)}."


@tool
async def calculate(expression: str) -> str:
    """Work out arithmetic, such as `(630 - 529) / 630 * 100`.

    The result counts as backed if the numbers come from the sources, the request or earlier results.
    """
    result, operands = evaluate(expression)
    shown = f"{result:.15g}"
    if any(math.isclose(abs(result), operand) for operand in operands):
        return f"{shown} (This is one of the inputs, so it is no better backed than that input.)"
    ledger = current_turn().ledger
    texts = [
        *await ledger.given(),
        *(run.output for run in await ledger.runs()),
        *(source.text for source in reversed(await ledger.latest_sources())),
    ]
    unknown = await asyncio.to_thread(_not_stated, operands, texts)
    if unknown != operands:  # A constant needs no source, but constants alone can give any figure.
        unknown -= _CONSTANTS
    if unknown:
        listed = ", ".join(f"{operand:.15g}" for operand in sorted(unknown))
        return f"{shown} (Not backed: nothing read or given states {listed}. Call the result an estimate.)"
    # The inputs stay out of the ledger, where they would lose their units and a count could back a price.
    await ledger.add(ToolOutput("calculate", shown))
    return shown


def evaluate(expression: str) -> tuple[float, set[float]]:
    """Return the expression's value and the numbers in it. Raises `ValueError` if it has no value."""
    if len(expression) > MAX_CHARACTERS:
        raise ValueError(f"An expression may have {MAX_CHARACTERS} characters. Work it out in steps.")
    try:
        tree = ast.parse(" ".join(expression.translate(_SYMBOLS).split()), mode="eval")
        operands = set(_operands(tree))
        evaluator = SimpleEval(operators=_OPERATORS, functions=_FUNCTIONS, names={})
        result = float(evaluator.eval(expression, tree.body))
    except (SyntaxError, InvalidExpression, TypeError) as error:
        raise ValueError(f"That is not arithmetic. {_USAGE}") from error
    except (ArithmeticError, ValueError) as error:
        raise ValueError(f"The expression has no value: {error}.") from error
    if not math.isfinite(result):
        raise ValueError("The expression has no value: the result is too large.")
    return result, operands


def _operands(tree: ast.AST) -> Iterator[float]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
            yield float(node.value)
        elif not isinstance(node, _SYNTAX):
            raise SyntaxError(type(node).__name__)


def _not_stated(operands: set[float], texts: Iterable[str]) -> set[float]:
    for text in texts:
        if not operands:
            break
        stated = {f"{value:.9g}" for value in _stated(text)}
        operands = {operand for operand in operands if f"{operand:.9g}" not in stated}
    return operands


def _stated(text: str) -> Iterator[float]:
    """Yield each number in the forms in which it may enter a sum: 20% also as 0.2, 0.8 and 1.2, and 40 cm as 0.4."""
    for figure in figures(text):
        yield from (day.year for day in figure.days)
        for value in figure.values:
            yield from (value, value / 1e3, value / 1e6, value / 1e9) if value >= 1e3 else (value,)
            yield value / figure.scale
            if figure.unit == "%":
                yield from (value / 100, 1 - value / 100, 1 + value / 100)
            elif figure.kind == "time":
                yield from (*divmod(value, 60), value / 60)
            elif figure.measure:
                yield from (value / 100, value / 1000, value * 1000)
