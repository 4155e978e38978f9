"""Slack's lines of `threadcrew doctor`."""

from agents.seam import Check, SetupError
from bot.platforms.interface import TransientError
from bot.platforms.slack.api import Api, scope_fix
from bot.platforms.slack.manifest import manifest

UNREACHABLE = "Check the network, and SLACK_API_URL if it is set."
ONLY_FOR_AGENTS = "assistant:write"
ONLY_FOR_FEEDBACK = "reactions:read"
NO_FEEDBACK = (
    "not granted: 👍 and 👎 on answers are not recorded. Add the bot events reaction_added and "
    "reaction_removed under Event Subscriptions, which adds this scope, and reinstall the app."
)


async def diagnose(api: Api, app_token: str) -> list[Check]:
    return [*await _bot_token(api), await _app_token(api, app_token)]


async def _bot_token(api: Api) -> list[Check]:
    name = "Slack bot token"
    try:
        me = await api.sign_in()
    except SetupError as error:
        return [Check(name, False, str(error))]
    except TransientError as fault:
        return [Check(name, False, f"{fault}. {UNREACHABLE}")]
    checks = [Check(name, True, f"signed in as {me.get('user')} in {me.get('team')}")]
    if (listed := me.headers.get("x-oauth-scopes")) is None:
        return checks
    granted = {scope.strip() for scope in listed.split(",")}
    for scope in manifest()["oauth_config"]["scopes"]["bot"]:
        if scope in granted:
            checks.append(Check(f"Slack scope {scope}", True, "granted"))
        elif scope == ONLY_FOR_AGENTS:
            checks.append(
                Check(f"Slack scope {scope}", True, "not granted: a reaction stands in for the status")
            )
        elif scope == ONLY_FOR_FEEDBACK:
            checks.append(Check(f"Slack scope {scope}", True, NO_FEEDBACK, warning=True))
        else:
            checks.append(Check(f"Slack scope {scope}", False, scope_fix(scope)))
    return checks


async def _app_token(api: Api, app_token: str) -> Check:
    name = "Slack app token"
    try:
        # The address is not opened: a second socket would take events away from a running bot.
        await api.socket_url(app_token)
    except SetupError as error:
        return Check(name, False, str(error))
    except TransientError as fault:
        return Check(name, False, f"{fault}. {UNREACHABLE}")
    return Check(name, True, "Socket Mode is on")
