"""Keeps the operator's secrets out of logs, prompts and chats."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

SECRET_NAME = re.compile(r"(TOKEN|KEY|SECRET|PASSWORD)$", re.IGNORECASE)
URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
# A shorter value is a placeholder such as "none" or "postgres", and would blank out ordinary words.
SHORTEST = 10


class Redactor:
    def __init__(self, environ: Mapping[str, str]) -> None:
        secrets = {value.strip() for name, value in environ.items() if SECRET_NAME.search(name)}
        for value in environ.values():
            for password in URL_PASSWORD.findall(value):
                secrets |= {password, unquote(password), f":{password}@"}
        self._secrets = sorted((s for s in secrets if len(s) >= SHORTEST), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text
