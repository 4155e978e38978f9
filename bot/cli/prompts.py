"""Asks at the terminal for the settings that are missing."""

import os
import re
import sys
from collections.abc import Callable, Collection
from typing import Any

import click
from pydantic import TypeAdapter, ValidationError

from agents.models.config import ANTHROPIC_DEFAULT, OPENROUTER_DEFAULT, is_web_address
from bot.platforms.discord.invite import invite_link
from bot.platforms.slack.manifest import manifest_link
from bot.settings import AppToken, BotToken, Key

SHORTEST_KEY = 6
SHORTEST_OWN_KEY = 3
NOT_WHOLE = "That is not a whole key. Copy all of it, and nothing else."
OPENAI_URL = "https://api.openai.com/v1"
KEY_PREFIXES = {"OpenRouter": "sk-or-", "Anthropic": "sk-ant-", "OpenAI": "sk-", "Tavily": "tvly-"}
"""Of two that fit a key, the first counts."""


def _ask(
    label: str, check: Callable[[str], object], *, secret: bool = False, default: str | None = None
) -> str:
    """Ask until `check` raises no `ValueError`. With an empty default, Enter skips the question."""
    hidden = secret and sys.stdin.isatty()
    while True:
        typed = click.prompt(label, default, hide_input=hidden, show_default=bool(default), err=True)
        if not (value := str(typed).strip()) and default is not None:
            return default
        try:
            check(value)
        except ValidationError as error:
            click.echo(f"It {error.errors()[0]['msg'].removeprefix('Value error, ')}.", err=True)
        except ValueError as error:
            click.echo(error, err=True)
        else:
            return value


def _slack_token(label: str, kind: Any) -> str:
    def check(token: str) -> None:
        TypeAdapter(kind).validate_python(token)
        if not re.fullmatch(r"[\w.]+-\w[\w-]*", token):
            raise ValueError(NOT_WHOLE)

    return _ask(label, check, secret=True)


def _check_own_key(key: str) -> None:
    """The key of the operator's own server can have any form, but a character or two is a slip."""
    TypeAdapter(Key).validate_python(key)
    if len(key) < SHORTEST_OWN_KEY:
        raise ValueError("That is too short for a key. Press Enter if the server needs none.")


def _api_key(label: str, service: str, *, proxied: bool, optional: bool = False) -> str:
    """Ask for a key of this service. One for a proxy in front of it may have any form."""

    def check(key: str) -> None:
        TypeAdapter(Key).validate_python(key)
        if proxied and len(key) >= SHORTEST_KEY:
            return
        prefix = KEY_PREFIXES[service]
        owner = next((name for name, start in KEY_PREFIXES.items() if key.startswith(start)), None)
        skip = " Press Enter to choose another provider." if optional else ""
        if not owner:
            raise ValueError(f"That is not a key for {service}, whose keys start with {prefix}.{skip}")
        if owner != service:
            raise ValueError(f"That looks like a key for {owner}. {service}'s start with {prefix}.{skip}")
        if not re.fullmatch(r"[\w-]{3,}", key.removeprefix(prefix)):
            raise ValueError(NOT_WHOLE)

    return _ask(label, check, secret=True, default="" if optional else None)


def _is_set(name: str, already_set: Collection[str]) -> bool:
    return name in already_set or bool(os.environ.get(name))


def _check_address(url: str) -> None:
    if not is_web_address(url) or " " in url:
        raise ValueError("It should be a URL that starts with http:// or https://.")


def _check_name(model: str) -> None:
    if len(model.split()) != 1 or not model.isprintable():
        raise ValueError("It should be the model's name alone, as the server lists it.")


def ask_for_model(already_set: Collection[str] = ()) -> dict[str, str]:
    """An earlier model or key is replaced too, or it would be used with the new provider."""
    click.echo("The team needs a model. What you enter is saved in .env.", err=True)
    label = "OpenRouter API key (https://openrouter.ai/keys), or Enter for another provider"
    if key := _api_key(
        label, "OpenRouter", proxied=_is_set("OPENROUTER_API_BASE", already_set), optional=True
    ):
        model = {"THREADCREW_MODEL": OPENROUTER_DEFAULT} if "THREADCREW_MODEL" in already_set else {}
        return {"OPENROUTER_API_KEY": key, **model}
    provider = click.prompt(
        "Provider", type=click.Choice(["anthropic", "ollama", "openai"], case_sensitive=False), err=True
    )
    if provider == "anthropic":
        key = _api_key("Its API key", "Anthropic", proxied=_is_set("ANTHROPIC_BASE_URL", already_set))
        return {"ANTHROPIC_API_KEY": key, "THREADCREW_MODEL": ANTHROPIC_DEFAULT}
    default = "http://localhost:11434" if provider == "ollama" else OPENAI_URL
    address = _ask("Its address", _check_address, default=default)
    if address.rstrip("/") == OPENAI_URL:
        key = _api_key("Its API key", "OpenAI", proxied=False)
    else:
        key = _ask("Its API key, if it needs one", _check_own_key, secret=True, default="")
    values = {
        f"{provider.upper()}_BASE_URL": address,
        f"{provider.upper()}_API_KEY": key,
        "THREADCREW_MODEL": f"{provider}:{_ask('The model', _check_name).removeprefix(f'{provider}:')}",
    }
    return {name: value for name, value in values.items() if value or name in already_set}


def ask_for_slack() -> dict[str, str]:
    click.echo(
        f"1. Create the app with this link:\n\n{manifest_link()}\n\n"
        "2. Under Basic Information > App-Level Tokens, make a token with the scope connections:write.\n"
        "3. Under OAuth & Permissions, install the app."
    )
    return {
        "SLACK_APP_TOKEN": _slack_token("App-level token (xapp-…)", AppToken),
        "SLACK_BOT_TOKEN": _slack_token("Bot User OAuth Token (xoxb-…)", BotToken),
    }


def ask_for_discord() -> dict[str, str]:
    click.echo(
        "1. Create an application at https://discord.com/developers/applications\n"
        "2. Under Bot, turn on Message Content Intent, and choose Reset Token."
    )

    def check(token: str) -> None:
        invite_link(TypeAdapter(Key).validate_python(token))

    return {"DISCORD_BOT_TOKEN": _ask("Bot token", check, secret=True)}


def ask_for_search(already_set: Collection[str] = ()) -> dict[str, str]:
    proxied = _is_set("TAVILY_API_URL", already_set)
    return {"TAVILY_API_KEY": _api_key("Tavily API key (https://app.tavily.com)", "Tavily", proxied=proxied)}
