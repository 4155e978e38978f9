"""Keeps the operator's secrets out of logs, prompts and chats."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from html.entities import codepoint2name
from itertools import chain
from json import loads
from urllib.parse import unquote

SECRET_NAME = re.compile(
    r"""(?:TOKEN|KEY|SECRET|PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD|_PAT|_AUTH|AUTHORIZATION|KEY_ID|API_KEYS)
    (?:_?\d+)?$
    |(?:^|_)(?:API_?KEY|(?:ACCESS|AUTH|BEARER|BOT|APP)_TOKEN|SECRET|PASSWORD)_
    (?!(?:.*_)?(?:FILE|PATH|DIR|UR[LI]|ENDPOINT|NAME|ID|ARN|HEADER|HELPER|MS|SECONDS)$)
    |WEBHOOK(?:_URL)?$""",
    re.IGNORECASE | re.VERBOSE,
)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
_URL_TOKEN = re.compile(r"://(\w{32,}):?@")
"""A user name this long is a token."""
_NAMED_PART = re.compile(
    r"""(?:key|token|secret|password|pwd|authorization|\bsig) ?[=:] ?(?:(?:bearer|basic)(?: |%20))?"""
    r"""(?:'([^']+)'|([^\s;,&"']+))""",
    re.IGNORECASE,
)
"""A secret in a connection string, a URL's query or a list of headers."""
_HAS_PARTS = re.compile(r"(?:UR[LI]|DSN|ENDPOINT|HEADERS|CONNECTION_STRING)$", re.IGNORECASE)
SHORTEST = 10
"""A shorter value is a placeholder such as "none" or "postgres", and would blank out ordinary words."""
MOST_ISSUED = 12


@dataclass(frozen=True)
class Secret:
    """One value, found as it is, in base64, and escaped for a URL, JSON, HTML, Markdown or a shell."""

    value: str

    def replace(self, text: str, placeholder: str) -> str:
        for form in self._encoded:
            text = text.replace(form, placeholder)
        if self._plain_part not in text:
            return text
        return self._escaped.sub(lambda _match: placeholder, text)

    @cached_property
    def _plain_part(self) -> str:
        """The longest stretch that no escaping changes. Looking for it is quicker than the pattern."""
        return max(re.split("[^A-Za-z0-9]", self.value), key=len)

    @cached_property
    def _escaped(self) -> re.Pattern[str]:
        return re.compile("".join(map(_spellings, re.findall(r"\\+|.", self.value, re.DOTALL))))

    @cached_property
    def _encoded(self) -> list[str]:
        data = self.value.encode(errors="replace")
        forms = {data.hex(), "%" + data.hex("%"), "%" + data.hex("%").upper()}
        # Inside a longer text, base64 starts at one of three offsets, and neighbours change the outer letters.
        for offset in range(3):
            whole_groups = data[offset : len(data) - (len(data) - offset) % 3]
            for encode in base64.b64encode, base64.urlsafe_b64encode:
                forms |= {encode(data).decode().rstrip("="), encode(whole_groups).decode()}
        return sorted((form for form in forms if len(form) >= SHORTEST), key=len, reverse=True)


def _spellings(character: str) -> str:
    """Give the pattern for one character. A run of backslashes counts as one, or matching would take very long."""
    if character.startswith("\\"):
        return rf"(?:\\|%(?:25)?5[cC]){{{len(character)},{4 * len(character)}}}"
    if character.isascii() and character.isalnum():
        return character
    point, utf16 = ord(character), character.encode("utf-16-be", "replace").hex(" ", 2)
    escapes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode(errors="replace")),
        "".join(rf"\\{{1,4}}u{unit}" for unit in utf16.split()),
        f"&#0*{point};|&#x0*{point:x};",
    ]
    if point in codepoint2name:
        escapes.append(f"&{codepoint2name[point]};")
    if short := {" ": r"\+", "\n": r"\\{1,4}n", "\r": r"\\{1,4}r", "\t": r"\\{1,4}t"}.get(character):
        escapes.append(short)
    return rf"(?:(?i:{'|'.join(escapes)})|\\{{0,4}}{re.escape(character)})"


_issued: dict[str, tuple[Secret, ...]] = {}


def hide(issuer: str, *values: str) -> None:
    """Have every `Redactor` hide secrets that were issued after start-up. The latest of each issuer are kept."""
    known = _issued.get(issuer, ())
    new = [Secret(value) for value in values if len(value) >= SHORTEST]
    earlier = [secret for secret in known if secret not in new]
    _issued[issuer] = (*new, *earlier)[:MOST_ISSUED]


class Redactor:
    def __init__(self, environ: Mapping[str, str]) -> None:
        values = {secret for name, value in environ.items() for secret in _secrets_in(name, value.strip())}
        longest_first = sorted(values, key=len, reverse=True)
        self._secrets = [Secret(value) for value in longest_first if len(value) >= SHORTEST]

    def __call__(self, text: str) -> str:
        for secret in chain(self._secrets, *_issued.values()):
            text = secret.replace(text, "[secret]")
        return text


def _secrets_in(name: str, value: str) -> Iterator[str]:
    if SECRET_NAME.search(name):
        yield value
        if name.upper().endswith("KEYS"):
            yield from map(str.strip, value.split(","))
        yield re.sub(r"(?i)^(?:bearer|basic|bot) ", "", value)
    for password in _URL_PASSWORD.findall(value):
        yield from (password, unquote(password), f":{password}@")
    yield from _URL_TOKEN.findall(value)
    if _HAS_PARTS.search(name):
        yield from (unquote(quoted or bare) for quoted, bare in _NAMED_PART.findall(value))
    if value.startswith("{"):
        # Google's credentials are a JSON object.
        with suppress(ValueError):
            yield from (
                part
                for key, part in loads(value).items()
                if SECRET_NAME.search(key) and isinstance(part, str)
            )
