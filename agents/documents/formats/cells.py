"""A spreadsheet's value as its number format shows it, in one spelling for every country."""

import re
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext

_LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]')
_CURRENCY = re.compile(r"\[\$([^\]-]+)|(?<!\[)([$€£¥₹₩₽])")


def cell_text(value: object, number_format: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value < timedelta() else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}"), number_format.partition(";")[0])
    return str(value)


def _number(value: Decimal, number_format: str) -> str:
    pattern = _LITERAL.sub("", number_format)
    if "%" in pattern:
        value = value.scaleb(2)
    text = f"{value:f}"
    # A number that is shown in thousands, as a fraction or with an exponent keeps all its digits.
    if "0" in pattern and not re.search(r"[Ee/]|[0#],+(?![0#,])", pattern):
        decimals = len(re.findall("[0#]", pattern.partition(".")[2]))
        width = len(pattern) if set(pattern) == {"0"} else 1
        with localcontext(rounding=ROUND_HALF_UP):
            text = f"{value:0{width}.{decimals}f}"
    if "%" in _LITERAL.sub(lambda literal: literal[0] if literal[0][0] in '"\\' else "", number_format):
        return f"{text}%"
    if currency := _CURRENCY.search(number_format):
        sign = currency[1] or currency[2]
        return (
            f"{text} {sign}" if sign.isalpha() else re.sub(r"(?=\d)", sign.replace("\\", ""), text, count=1)
        )
    return text
