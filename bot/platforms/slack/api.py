"""Slack's Web API: one attempt for each call, and every fault as `TransientError` or `PermanentError`."""

import io
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError, SlackRequestError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from agents.seam import SetupError
from agents.web.tls import system_certificates
from bot.platforms.interface import PermanentError, RateLimited, TransientError
from bot.platforms.refusals import OptionalCalls, Refusal
from bot.platforms.retry import retry_briefly
from bot.platforms.slack.payloads import Raw, child, children, string

Json = dict[str, Any]

BOT_TOKEN_FIX = "Set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-…) under OAuth & Permissions."
APP_TOKEN_FIX = (
    "Set SLACK_APP_TOKEN to an app-level token (xapp-…) with the scope connections:write, "
    "made under Basic Information, and turn Socket Mode on."
)
TRANSIENT = {
    "ratelimited",
    "rate_limited",
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
    "team_added_to_org",
}
FIXES = {
    "channel_not_found": "The channel is gone, or the bot is not in it. Invite it with /invite.",
    "not_in_channel": "Invite the bot to the channel with /invite.",
    "file_deleted": "The file was deleted.",
    "file_not_found": "The file was deleted, or it is not shared with the bot.",
    "is_archived": "The channel is archived.",
    "restricted_action": "A workspace setting forbids the bot to post there. Ask an admin.",
    **dict.fromkeys(("invalid_auth", "not_authed", "token_revoked", "account_inactive"), BOT_TOKEN_FIX),
}


class Refused(Refusal):
    def __init__(self, method: str, code: str, fix: str) -> None:
        super().__init__(f"Slack refused {method} ({code}). {fix}".strip())
        self.code = code


def scope_fix(scope: str) -> str:
    return f"Add the scope {scope} under OAuth & Permissions and reinstall the app."


@contextmanager
def faults(method: str) -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        raise _fault(method, error.response) from None
    except (aiohttp.ClientError, TimeoutError, SlackRequestError) as error:
        raise TransientError(f"Slack did not answer {method} ({type(error).__name__})") from None


def _fault(method: str, response: object) -> TransientError | PermanentError:
    if not isinstance(response, AsyncSlackResponse):
        return TransientError(f"Slack's answer to {method} broke off")
    status = response.status_code
    body = response.data if isinstance(response.data, dict) else {}
    code = body.get("error") or f"HTTP {status}"
    if status == 429 or status >= 500 or code in TRANSIENT or code == "HTTP 200":
        wait = response.headers.get("Retry-After", "")
        kind = RateLimited if status == 429 else TransientError
        return kind(f"Slack put off {method} ({code})", float(wait) if wait.isdecimal() else None)
    fix = scope_fix(body.get("needed", "it needs")) if code == "missing_scope" else FIXES.get(code, "")
    return Refused(method, code, fix)


def sdk_logger() -> logging.Logger:
    """Below this level the SDK logs what people wrote."""
    logger = logging.getLogger("bot.platforms.slack.sdk")
    logger.setLevel(logging.ERROR)
    return logger


class Api:
    def __init__(self, token: str, url: str | None) -> None:
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=system_certificates()),
            timeout=aiohttp.ClientTimeout(total=120, sock_connect=15, sock_read=30),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        # The SDK's default handler repeats a call whose connection broke, which can post twice.
        self.web = AsyncWebClient(
            token,
            url or AsyncWebClient.BASE_URL,
            session=self.session,
            ssl=system_certificates(),
            retry_handlers=[],
            logger=sdk_logger(),
        )
        self.optional = OptionalCalls()

    async def read(self, method: str, **params: Any) -> Json:
        with faults(method):
            return _body(await self.web.api_call(method, params=_given(params)))

    async def write(self, method: str, **body: Any) -> Json:
        with faults(method):
            return _body(await self.web.api_call(method, json=_given(body)))

    async def submit(self, method: str, **form: Any) -> Json:
        with faults(method):
            return _body(await self.web.api_call(method, data=_given(form)))

    async def upload(self, url: str, content: bytes) -> None:
        with faults("an upload"):
            async with self.session.post(url, data=io.BytesIO(content), proxy=self.web.proxy) as response:
                if response.status != 200:
                    raise TransientError(f"Slack put off an upload (HTTP {response.status})")

    async def pages(
        self, method: str, key: str, *, wait: bool = False, **params: Any
    ) -> AsyncIterator[list[Raw]]:
        async for page in self.responses(method, wait=wait, **{"limit": 200, **params}):
            yield children(page, key)

    async def responses(self, method: str, *, wait: bool = False, **params: Any) -> AsyncIterator[Json]:
        """Follow a method's cursor to its end. With `wait`, passing faults are waited out."""
        while True:
            page = await (
                retry_briefly(lambda: self.read(method, **params)) if wait else self.read(method, **params)
            )
            yield page
            params["cursor"] = string(child(page, "response_metadata"), "next_cursor")
            if not params["cursor"]:
                return

    async def sign_in(self) -> AsyncSlackResponse:
        try:
            with faults("auth.test"):
                return await self.web.auth_test()
        except Refused as refusal:
            raise SetupError(f"Slack refused SLACK_BOT_TOKEN ({refusal.code}). {BOT_TOKEN_FIX}") from None

    async def socket_url(self, app_token: str) -> str:
        try:
            with faults("apps.connections.open"):
                return str((await self.web.apps_connections_open(app_token=app_token))["url"])
        except Refused as refusal:
            raise SetupError(f"Slack refused SLACK_APP_TOKEN ({refusal.code}). {APP_TOKEN_FIX}") from None


def _given(arguments: Json) -> Json:
    return {name: value for name, value in arguments.items() if value is not None}


def _body(response: AsyncSlackResponse) -> Json:
    return response.data if isinstance(response.data, dict) else {}
