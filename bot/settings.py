"""The operator's settings, from the environment or from `.env` in the working directory."""

import io
import logging
import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from dotenv import set_key
from dotenv.parser import parse_stream
from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from agents.config import TeamConfig
from agents.forges import FORGES
from agents.models.config import ModelConfig
from agents.redaction import Redactor
from agents.repos.config import ReposConfig, parse_repositories
from agents.sandbox import SandboxConfig
from agents.seam import SetupError
from agents.web.config import WebConfig

log = logging.getLogger(__name__)

ENV_FILE = Path(".env")
PREFIX = "THREADCREW_"


def _matching(pattern: str, wanted: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"should {wanted}")
        return value

    return AfterValidator(check)


def _split_at(separator: str) -> BeforeValidator:
    return BeforeValidator(
        lambda value: (
            [*filter(None, re.split(separator, value.strip(",; ")))] if isinstance(value, str) else value
        )
    )


def _zone(name: object) -> object:
    if not isinstance(name, str):
        return name
    if found := next((zone for zone in available_timezones() if zone.lower() == name.strip().lower()), None):
        return found
    raise ValueError("should be an IANA time zone, such as Europe/Paris")


def _indexed_channels(values: tuple[str, ...]) -> tuple[str, ...]:
    """Return `("on",)`, `("off",)` or channel ids."""
    word = " ".join(values).lower()
    if word in ("on", "true", "yes", "1"):
        return ("on",)
    if word in ("off", "false", "no", "0"):
        return ("off",)
    is_id = re.compile(r"[CG][A-Z0-9]+|[cg](?=.*\d)[a-z0-9]+|\d+").fullmatch
    if not values or not all(map(is_id, values)):
        raise ValueError("should be on, off, or a list of channel ids such as C024BE91L, not of names")
    return tuple(value.upper() for value in values)


def _repository_urls(urls: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(repository.url for repository in parse_repositories(urls))


def _installable(values: tuple[str, ...]) -> tuple[str, ...]:
    """Return `("on",)`, or the names of the packages that are allowed."""
    word = " ".join(values or ["on"]).lower()
    if word in ("on", "true", "yes", "1"):
        return ("on",)
    if word in ("off", "none", "false", "no", "0"):
        return ()
    if not re.fullmatch(r"((npm:(@[\w.*-]+/)?)?[\w.*-]+( |$))+", word):
        raise ValueError("should be on, off, or names without versions, such as scipy,pytest-*,npm:lodash")
    return tuple(word.split())


Names = Annotated[tuple[str, ...], NoDecode, _split_at(r"[\s,;]+")]
# A requirement has commas of its own, as in `sympy>=1,<2` and `dask[array,dataframe]`.
Requirements = Annotated[tuple[str, ...], NoDecode, _split_at(r"[\s,;]+(?=[A-Za-z])(?![^\[]*\])")]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
# A deploy may point a link at another folder while the bot runs, so links are not resolved.
WatchedFolder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Url = Annotated[str, _matching(r"https?://[^\s/]\S*", "be a URL that starts with http:// or https://")]
Key = Annotated[str, _matching(r"[!-~]+", "be the key alone, with no spaces or curly quotes")]
BotToken = Annotated[
    Key, _matching(r"(xoxe\.)?xoxb-.*", "be the Bot User OAuth Token, which starts with xoxb-")
]
AppToken = Annotated[Key, _matching(r"xapp-.*", "be the app-level token, which starts with xapp-")]
GrantKey = Annotated[
    Key, _matching(r".{32,}", "have 32 characters or more; `openssl rand -hex 32` makes one")
]
PostgresUri = Annotated[
    str, _matching(r"postgres(ql)?://.*", "start with postgresql://. Unset, it is read from DATABASE_URL")
]
SocketUrl = Annotated[str, _matching(r"wss?://\S+", "be a URL that starts with ws:// or wss://")]


class Settings(BaseSettings):
    """A field with no alias is read from `THREADCREW_<NAME>`. `.env.example` explains each."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, str_strip_whitespace=True, allow_inf_nan=False
    )

    slack_bot_token: BotToken | None = Field(default=None, alias="SLACK_BOT_TOKEN", repr=False)
    slack_app_token: AppToken | None = Field(default=None, alias="SLACK_APP_TOKEN", repr=False)
    slack_api_url: Url | None = Field(default=None, alias="SLACK_API_URL")
    discord_bot_token: Key | None = Field(default=None, alias="DISCORD_BOT_TOKEN", repr=False)
    discord_api_url: Url | None = Field(default=None, alias="DISCORD_API_URL")
    discord_gateway_url: SocketUrl | None = Field(default=None, alias="DISCORD_GATEWAY_URL")

    model: str | None = None
    openrouter_api_key: Key | None = Field(default=None, alias="OPENROUTER_API_KEY", repr=False)
    openrouter_api_base: Url | None = Field(default=None, alias="OPENROUTER_API_BASE")
    ollama_base_url: str | None = Field(default=None, alias="OLLAMA_BASE_URL")
    ollama_api_key: Key | None = Field(default=None, alias="OLLAMA_API_KEY", repr=False)
    openai_api_key: Key | None = Field(default=None, alias="OPENAI_API_KEY", repr=False)
    openai_base_url: Url | None = Field(default=None, alias="OPENAI_BASE_URL")
    anthropic_api_key: Key | None = Field(default=None, alias="ANTHROPIC_API_KEY", repr=False)
    anthropic_base_url: Url | None = Field(default=None, alias="ANTHROPIC_BASE_URL")
    model_seconds: PositiveFloat = ModelConfig.timeout
    retry_seconds: NonNegativeFloat = ModelConfig.patience
    context_tokens: int = Field(default=ModelConfig.context_tokens, ge=2048)
    output_tokens: int = Field(default=ModelConfig.output_tokens, ge=256)

    tavily_api_key: Key | None = Field(default=None, alias="TAVILY_API_KEY", repr=False)
    tavily_api_url: Url | None = Field(default=None, alias="TAVILY_API_URL")
    fetch_allow: Names = ()
    fetch_guard: bool = True
    fetch_contact: Annotated[str, _matching(r"[ -~]+", "be an email address or a URL, in ASCII")] | None = (
        None
    )

    sandbox: Annotated[str, AfterValidator(str.lower)] | None = None
    sandbox_packages: Requirements = ()
    sandbox_seconds: PositiveInt = SandboxConfig.seconds
    sandbox_memory_mb: PositiveInt = SandboxConfig.memory_mb
    sandbox_processes: PositiveInt = SandboxConfig.processes
    sandbox_disk_mb: PositiveInt = SandboxConfig.disk_mb
    sandbox_commands: NonNegativeInt = SandboxConfig.commands
    install: Annotated[Names, AfterValidator(_installable)] = ("on",)
    install_mb: PositiveInt = SandboxConfig.install_mb

    souls: WatchedFolder = Path("souls")
    channels: WatchedFolder = Path("channels")
    repos: Annotated[Names, AfterValidator(_repository_urls)] = ()
    repos_allow_guests: bool = False
    forge: Annotated[
        str, AfterValidator(str.lower), _matching("|".join(FORGES), f"be {' or '.join(FORGES)}")
    ] = ReposConfig.forge
    forge_token: Key | None = Field(default=None, repr=False)

    home: Folder = Path("~/.threadcrew")
    postgres_uri: PostgresUri | None = Field(
        default=None, validation_alias=AliasChoices("POSTGRES_URI", "DATABASE_URL"), repr=False
    )
    db_connections: int = Field(default=8, ge=2)
    retention_days: NonNegativeFloat = 0
    grant_key: GrantKey | None = Field(default=None, repr=False)

    index: Annotated[Names, AfterValidator(_indexed_channels)] = ("on",)
    index_days: PositiveFloat = 365
    index_requests: PositiveFloat | None = None
    index_model: str | None = None

    admins: Names = ()
    allow_people: Names = ()
    allow_groups: Names = ()
    allow_channels: Names = ()
    allow_servers: Names = ()
    allow_outsiders: bool = False

    turn_tokens: NonNegativeInt = 2_000_000
    turn_dollars: NonNegativeFloat = 5
    person_day_tokens: NonNegativeInt = 10_000_000
    person_day_dollars: NonNegativeFloat = 20
    channel_day_tokens: NonNegativeInt = 30_000_000
    channel_day_dollars: NonNegativeFloat = 60
    month_tokens: NonNegativeInt = 250_000_000
    month_dollars: NonNegativeFloat = 500

    max_turns: int = Field(default=256, ge=2)
    file_mb: PositiveInt = 20
    alerts_per_hour: PositiveInt = 20
    catch_up_hours: NonNegativeFloat = 24
    lease_seconds: float = Field(default=30, ge=2)
    timezone: Annotated[ZoneInfo, BeforeValidator(_zone)] = ZoneInfo("UTC")
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"
    port: int | None = Field(default=None, alias="PORT", ge=1, le=65535)
    host: str = "0.0.0.0"
    dyno: str | None = Field(default=None, alias="DYNO")

    @field_validator("*", mode="before")
    @classmethod
    def _plain_number(cls, value: object, info: ValidationInfo) -> object:
        numeric = cls.model_fields[str(info.field_name)].annotation in (int, float)
        if numeric and isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}([., ]\d{3})+", value.strip()):
            raise ValueError(f"write {value} with no separator between the thousands")
        return value

    @model_validator(mode="after")
    def _both_slack_tokens(self) -> Self:
        if bool(self.slack_bot_token) != bool(self.slack_app_token):
            missing = "SLACK_APP_TOKEN" if self.slack_bot_token else "SLACK_BOT_TOKEN"
            raise ValueError(f"{missing} is missing. Slack needs both of its tokens.")
        return self

    @property
    def team(self) -> TeamConfig:
        redact = Redactor(os.environ)
        models = ModelConfig(
            default=self.model,
            openrouter_key=self.openrouter_api_key,
            openrouter_url=self.openrouter_api_base,
            ollama_url=self.ollama_base_url,
            ollama_key=self.ollama_api_key,
            openai_key=self.openai_api_key,
            openai_url=self.openai_base_url,
            anthropic_key=self.anthropic_api_key,
            anthropic_url=self.anthropic_base_url,
            timeout=self.model_seconds,
            patience=self.retry_seconds,
            context_tokens=self.context_tokens,
            output_tokens=self.output_tokens,
            redact=redact,
        )
        sandbox = SandboxConfig(
            home=self.home,
            backend=self.sandbox,
            packages=self.sandbox_packages,
            seconds=self.sandbox_seconds,
            memory_mb=self.sandbox_memory_mb,
            processes=self.sandbox_processes,
            disk_mb=self.sandbox_disk_mb,
            commands=self.sandbox_commands,
            install=None if self.install == ("on",) else self.install,
            install_mb=self.install_mb,
        )
        web = WebConfig(
            self.tavily_api_key, self.tavily_api_url, self.fetch_allow, self.fetch_guard, self.fetch_contact
        )
        repos = ReposConfig(
            parse_repositories(self.repos), self.forge, self.forge_token, self.repos_allow_guests
        )
        return TeamConfig(self.souls, models, web, sandbox, redact, os.environ, self.channels, repos)


def variable(field: str) -> str:
    """Return the environment variable behind a field."""
    alias = Settings.model_fields[field].validation_alias if field in Settings.model_fields else field
    return str(alias.choices[0] if isinstance(alias, AliasChoices) else alias or PREFIX + field).upper()


def read_env_file() -> dict[str, str]:
    try:
        text = ENV_FILE.read_text(encoding="utf-8-sig") if ENV_FILE.is_file() else ""
    except (OSError, UnicodeDecodeError) as error:
        raise SetupError(
            f".env cannot be read as UTF-8 ({type(error).__name__}). Save it as UTF-8."
        ) from error
    values = {}
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key and binding.value is None):
            source = binding.original.string
            line = binding.original.line + source[: len(source) - len(source.lstrip())].count("\n")
            raise SetupError(f".env:{line}: this line is not NAME=value. Check its = and its quotes.")
        if binding.key and binding.value:
            values[binding.key.upper()] = binding.value
    return values


def save_settings(values: Mapping[str, str]) -> None:
    """Add these to `.env`, which only its owner may read, and keep its other lines."""
    ENV_FILE.touch(mode=0o600)
    for name, value in values.items():
        set_key(ENV_FILE, name, value, quote_mode="auto", encoding="utf-8")
    ENV_FILE.chmod(0o600)
    os.environ.update(values)


def load_settings() -> Settings:
    """`.env` goes into the environment, under what is already there, since LangSmith reads it from there."""
    os.environ.update({name: value for name, value in read_env_file().items() if not os.environ.get(name)})
    known = [variable(field) for field in Settings.model_fields]
    for name in os.environ.keys() - set(known):
        if near := get_close_matches(name, known, n=1, cutoff=0.92):
            log.warning("%s is not a setting. Did you mean %s?", name, near[0])
    try:
        return Settings()
    except ValidationError as error:
        faults = [
            "".join(f"{variable(str(name))}: " for name in fault["loc"][:1])
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        ]
        raise SetupError("\n".join(faults)) from None
