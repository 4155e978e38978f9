"""What went wrong with one attempt: whether it may pass, and what to tell the person."""

import json
import re
from enum import Enum
from typing import Any

from agents.models.config import KEY_SETTINGS, OLLAMA_DEFAULT, URL_SETTINGS


class Kind(Enum):
    """Each value ends the sentence "The model NAME ..."."""

    BUSY = "is over its rate limit. Please ask again in a few minutes."
    DOWN = "keeps failing at its provider. Please ask again later."
    SLOW = "timed out. Please ask again later."
    UNREACHABLE = "cannot be reached. Please ask again later. If it lasts, check the server and {url}."
    BROKEN = "kept breaking off or garbling its reply. Please ask again later. If it lasts, check {url}."
    EMPTY = "kept giving an empty reply. Please ask again in other words."
    GARBLED = "kept writing a tool call that its server cannot read. Please ask again in other words."
    KEY = "refused the API key. Check {key}."
    FORBIDDEN = "denied access. Check what {key} may use, or ask in other words."
    CREDIT = "has no credit left. Top up the account behind {key}."
    LIMIT = "has reached a spending limit at its provider. Raise the limit of {key} or of its account."
    UNKNOWN = "was not found. Check THREADCREW_MODEL or the soul's model, and {url}."
    NO_TOOLS = "cannot call tools. Choose another in THREADCREW_MODEL or the soul's model."
    TOOLS_OFF = (
        "is on a server that has tool calls turned off. Start llama.cpp with `--jinja`, "
        "or vLLM with `--enable-auto-tool-choice` and a `--tool-call-parser`."
    )
    NO_MEMORY = (
        "does not fit in its server's memory. Choose a smaller one in THREADCREW_MODEL or the soul's model, "
        "or lower THREADCREW_CONTEXT_TOKENS."
    )
    TOO_LONG = 'cannot take this much text. Ask for less at once, or start afresh with "new".'
    FILTERED = "declined to answer: its provider's content filter stopped it."
    REFUSED = "refused the request. `threadcrew doctor` tests the model."


RETRY_WINDOW = {Kind.BUSY: 75, Kind.DOWN: 40, Kind.SLOW: 40, Kind.UNREACHABLE: 40, Kind.BROKEN: 40}
"""Seconds for which each transient fault is retried. A rate limit outlasts the usual one-minute quota."""

_BY_STATUS = {
    401: Kind.KEY,
    402: Kind.CREDIT,
    403: Kind.FORBIDDEN,
    404: Kind.UNKNOWN,
    408: Kind.SLOW,
    409: Kind.DOWN,
    413: Kind.TOO_LONG,
}
_NO_CREDIT = re.compile(r"insufficient[_ ](?:quota|credit|balance)|credit balance")
_BY_WORDING = {
    # llama.cpp and Ollama answer 500, and Groq 400. They quote the model's text, which may hold any of the words below.
    Kind.GARBLED: re.compile(r"failed to parse input at pos|error parsing tool call|tool_use_failed"),
    # Google and xAI answer 400 to a bad key.
    Kind.KEY: re.compile(r"api key not valid|api_key_invalid|incorrect api key"),
    Kind.LIMIT: re.compile(
        r"(?:key|budget) limit exceeded|openrouter_key_limit|api usage limits|budget has been exceeded"
    ),
    Kind.CREDIT: _NO_CREDIT,
    Kind.TOO_LONG: re.compile(
        r"context[_ ](?:length|window|size)|(?:prompt|input) (?:is )?too long|too many tokens"
        r"|maximum number of tokens|maximum (?:prompt|allowed input) length|reduce the length of the messages"
        r"|model token limit|range of input length|input token count|`inputs` must have less"
    ),
    Kind.TOOLS_OFF: re.compile(r"requires --(?:jinja|enable-auto-tool-choice)"),
    Kind.NO_TOOLS: re.compile(
        r"support tool(?:s| use| call)|(?:tool|function) calling\W{1,2}is not (?:supported|enabled)"
    ),
    Kind.NO_MEMORY: re.compile(r"requires more system memory"),
    Kind.UNKNOWN: re.compile(
        r"not a valid model|model_not_found|(?:unknown|invalid) model|model not exist|model identifier is invalid"
    ),
    Kind.FILTERED: re.compile(r"content management policy|content exists risk"),
}


class Fault(Exception):
    """One attempt at one model failed."""

    def __init__(
        self, kind: Kind, status: int | None = None, detail: str = "", retry_after: float | None = None
    ) -> None:
        super().__init__(f"{kind.name} {status or ''}".strip())
        self.kind, self.status, self.retry_after = kind, status, retry_after
        self.detail = detail
        """The provider's own words. They can quote a key or a prompt, so no thread or log gets them."""

    def explain(self, name: str) -> str:
        provider, _, model = name.partition(":")
        key, url = KEY_SETTINGS.get(provider, "its credentials"), URL_SETTINGS.get(provider, "its address")
        advice = self.kind.value.format(key=key, url=url)
        if self.kind is Kind.UNKNOWN and provider == "ollama":
            advice += f" Your own Ollama gets it with `ollama pull {model}`."
        if self.kind in (Kind.UNKNOWN, Kind.NO_MEMORY) and name == OLLAMA_DEFAULT:
            advice += (
                f" To run it in Ollama's cloud after `ollama signin`, set `THREADCREW_MODEL={name}-cloud`."
            )
        return f"The model `{name}` {advice}" + (f" (HTTP {self.status})" if self.status else "")


def fault_from_status(status: int, detail: str, retry_after: float | None = None) -> Fault:
    """Return the fault that an error status and its body stand for."""
    detail = detail[:4000]
    words = detail.lower()
    if status == 429:
        kind = Kind.CREDIT if _NO_CREDIT.search(words) else Kind.BUSY
    elif status == 402 and (retry_after is not None or "in_flight_budget" in words):
        # OpenRouter reserves credit for running requests, and frees it when they end.
        kind = Kind.BUSY
    else:
        usual = _BY_STATUS.get(status, Kind.DOWN if status >= 500 else Kind.REFUSED)
        kind = next((kind for kind, wording in _BY_WORDING.items() if wording.search(words)), usual)
    return Fault(kind, status, detail, retry_after)


def fault_from_body(error: Any) -> Fault:
    """Return the fault in an `error` field, which gateways send with status 200 once the reply has begun."""
    # LiteLLM writes the status as a string.
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return fault_from_status(int(code) if re.fullmatch(r"[45]\d\d", code) else 502, json.dumps(error))
