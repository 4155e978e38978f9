"""Asks at the terminal for the settings that are missing."""

import click


def _secret(label: str, *, optional: bool = False) -> str:
    return str(
        click.prompt(label, hide_input=True, default="" if optional else None, show_default=False, err=True)
    ).strip()


def ask_for_model() -> dict[str, str]:
    click.echo("The team needs a model. What you enter is saved in .env.", err=True)
    if key := _secret(
        "OpenRouter API key (https://openrouter.ai/keys), or Enter for another provider", optional=True
    ):
        return {"OPENROUTER_API_KEY": key}
    provider = click.prompt(
        "Provider", type=click.Choice(["ollama", "openai"], case_sensitive=False), err=True
    )
    default = "http://localhost:11434" if provider == "ollama" else "https://api.openai.com/v1"
    values = {
        f"{provider.upper()}_BASE_URL": click.prompt("Its address", default=default, err=True).strip(),
        f"{provider.upper()}_API_KEY": _secret("Its API key, if it needs one", optional=True),
        "THREADCREW_MODEL": f"{provider}:{click.prompt('The model', err=True).strip()}",
    }
    return {name: value for name, value in values.items() if value}
