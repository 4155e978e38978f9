"""Text that has to stay text inside Markdown."""

import re

_MARK = re.compile(r"[\\`*\[\]<>~|#]|&(?! )|:(?=//)|(?<![^\W_])_|_(?![^\W_])|^[-+=(]|!$")
_ITEM_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")


def literal(text: str) -> str:
    """A name or a file name on one line, with no mark or link in it left active."""
    return _ITEM_NUMBER.sub(r"\g<0>\\", _MARK.sub(r"\\\g<0>", " ".join(text.split())))
