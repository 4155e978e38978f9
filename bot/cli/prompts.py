"""Asks at the terminal for the settings that are missing."""

import sys
from collections.abc import Callable, Collection
from typing import Any

import click
from pydantic import TypeAdapter, ValidationError

from agents.models.config import ANTHROPIC_DEFAULT, OPENROUTER_DEFAULT, is_web_address
from bot.platforms.discord.invite import invite_link
from bot.platforms.slack.manifest import manifest_link
from bot.settings import AppToken, BotToken, Key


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


def _secret(label: str, kind: Any = Key, *, optional: bool = False) -> str:
    return _ask(label, TypeAdapter(kind).validate_python, secret=True, default="" if optional else None)


def _check_address(url: str) -> None:
    if not is_web_address(url) or " " in url:
        raise ValueError("It should be a URL that starts with http:// or https://.")


def _check_name(model: str) -> None:
    if len(model.split()) != 1 or not model.isprintable():
        raise ValueError("It should be the model's name alone, as the server lists it.")


def ask_for_model(already_set: Collection[str] = ()) -> dict[str, str]:
    """An earlier model or key is replaced too, or it would be used with the new provider."""
    click.echo("The team needs a model. What you enter is saved in .env.", err=True)
    if key := _secret(
        "OpenRouter API key (https://openrouter.ai/keys), or Enter for another provider", optional=True
    ):
        model = {"THREADCREW_MODEL": OPENROUTER_DEFAULT} if "THREADCREW_MODEL" in already_set else {}
        return {"OPENROUTER_API_KEY": key, **model}
    provider = click.prompt(
        "Provider", type=click.Choice(["anthropic", "ollama", "openai"], case_sensitive=False), err=True
    )
    if provider == "anthropic":
        return {"ANTHROPIC_API_KEY": _secret("Its API key"), "THREADCREW_MODEL": ANTHROPIC_DEFAULT}
    default = "http://localhost:11434" if provider == "ollama" else "https://api.openai.com/v1"
    values = {
        f"{provider.upper()}_BASE_URL": _ask("Its address", _check_address, default=default),
        f"{provider.upper()}_API_KEY": _secret("Its API key, if it needs one", optional=True),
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
        "SLACK_APP_TOKEN": _secret("App-level token (xapp-…)", AppToken),
        "SLACK_BOT_TOKEN": _secret("Bot User OAuth Token (xoxb-…)", BotToken),
    }


def ask_for_discord() -> dict[str, str]:
    click.echo(
        "1. Create an application at https://discord.com/developers/applications\n"
        "2. Under Bot, turn on Message Content Intent, and choose Reset Token."
    )

    def check(token: str) -> None:
        invite_link(TypeAdapter(Key).validate_python(token))

    return {"DISCORD_BOT_TOKEN": _ask("Bot token", check, secret=True)}


def ask_for_search() -> dict[str, str]:
    return {"TAVILY_API_KEY": _secret("Tavily API key (https://app.tavily.com)")}
