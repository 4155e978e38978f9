"""Which providers are set up, and which model a name stands for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from agents.seam import SetupError

BUILT_IN_PROVIDERS = ("openrouter", "ollama", "openai", "anthropic")
OTHER_PROVIDERS = (
    "azure_openai",
    "azure_ai",
    "bedrock",
    "bedrock_converse",
    "anthropic_bedrock",
    "google_genai",
    "google_vertexai",
    "google_anthropic_vertex",
    "baseten",
    "cohere",
    "deepseek",
    "fireworks",
    "groq",
    "litellm",
    "mistralai",
    "nvidia",
    "perplexity",
    "together",
    "upstage",
    "xai",
)
"""These are LangChain's names. Each provider's package reads its own settings from the environment."""
PROVIDERS = (*BUILT_IN_PROVIDERS, *OTHER_PROVIDERS)
OPENROUTER_DEFAULT = "openrouter:anthropic/claude-sonnet-5"
OLLAMA_DEFAULT = "ollama:gemma4:31b"
ANTHROPIC_DEFAULT = "anthropic:claude-sonnet-5"
KEY_SETTINGS = {provider: f"{provider.upper()}_API_KEY" for provider in BUILT_IN_PROVIDERS}
URL_SETTINGS = {
    "openrouter": "OPENROUTER_API_BASE",
    "ollama": "OLLAMA_BASE_URL",
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
}
NO_MODEL = """\
No model is set up. Put OPENROUTER_API_KEY in .env or the environment (keys: https://openrouter.ai/keys),
or ANTHROPIC_API_KEY, or OLLAMA_BASE_URL=http://localhost:11434 for Ollama (OLLAMA_API_KEY for its cloud),
or THREADCREW_MODEL=openai:NAME with OPENAI_API_KEY or OPENAI_BASE_URL for an OpenAI-compatible server."""


@dataclass(frozen=True)
class ModelConfig:
    default: str | None = None
    openrouter_key: str | None = field(default=None, repr=False)
    openrouter_url: str | None = None
    ollama_url: str | None = None
    ollama_key: str | None = field(default=None, repr=False)
    openai_key: str | None = field(default=None, repr=False)
    openai_url: str | None = None
    timeout: float = 300
    """Seconds for one attempt."""
    patience: float = 1800
    """Seconds for which a turn waits out a model's outage, in all."""
    context_tokens: int = 65536
    quick_seconds: float = 5
    """Seconds for which a call retries by itself, if its turn can be parked for the rest of `patience`."""
    output_tokens: int = 16384
    """The longest reply that is asked for. Reasoning counts towards it."""
    anthropic_key: str | None = field(default=None, repr=False)
    anthropic_url: str | None = None
    redact: Callable[[str], str] = field(default=str, repr=False)
    """Removes secrets. Every text passes through it on its way to a model."""

    @property
    def configured(self) -> bool:
        """Whether the operator has set anything about models. `resolve` says if it is enough."""
        keys = self.openrouter_key, self.ollama_key, self.openai_key, self.anthropic_key
        return any((self.default, self.ollama_url, self.openai_url, *keys))

    def resolve(self, name: str | None) -> str:
        """Return the `provider:name` to use for a soul's model. None stands for the default."""
        origin = f"The model {name!r}" if name else f"THREADCREW_MODEL={self.default}"
        provider, _, model = (name or self.default or self._default_for_keys()).partition(":")
        provider, model = provider.strip().lower(), model.strip()
        if provider not in PROVIDERS or not model:
            raise SetupError(
                f"{origin} is not of the form provider:name, such as {OPENROUTER_DEFAULT}. "
                f"The providers are {', '.join(PROVIDERS)}."
            )
        if provider in OTHER_PROVIDERS:
            return f"{provider}:{model}"
        if provider in ("openrouter", "anthropic") and not self.key(provider):
            raise SetupError(f"{origin} needs {KEY_SETTINGS[provider]}.")
        if provider == "openai" and not (self.openai_key or self.openai_url):
            raise SetupError(f"{origin} needs OPENAI_API_KEY, or OPENAI_BASE_URL for your own server.")
        if not is_web_address(self.url(provider)):
            raise SetupError(f"{URL_SETTINGS[provider]} must be a URL that starts with http:// or https://.")
        if not all("!" <= character <= "~" for character in self.key(provider) or ""):
            raise SetupError(f"{KEY_SETTINGS[provider]} holds a space or an odd character. Paste it again.")
        return f"{provider}:{model}"

    def key(self, provider: str) -> str | None:
        keys = {
            "openrouter": self.openrouter_key,
            "ollama": self.ollama_key,
            "openai": self.openai_key,
            "anthropic": self.anthropic_key,
        }
        return keys.get(provider)

    @property
    def on_openai_host(self) -> bool:
        """Whether `openai:` means OpenAI itself, whose current models take tools only on the Responses API."""
        return f".{urlsplit(self.url('openai')).hostname}".endswith(".api.openai.com")

    def url(self, provider: str) -> str:
        """Return the address of a built-in provider."""
        if provider == "anthropic":
            return (self.anthropic_url or "https://api.anthropic.com").rstrip("/").removesuffix("/v1")
        if provider == "openrouter":
            return (self.openrouter_url or "https://openrouter.ai/api/v1").rstrip("/")
        if provider == "openai":
            return (self.openai_url or "https://api.openai.com/v1").rstrip("/")
        if self.ollama_url:
            url = self.ollama_url.rstrip("/").removesuffix("/v1").removesuffix("/api")
            return url if "://" in url else f"http://{url}" + ("" if ":" in url else ":11434")
        if self.ollama_key:
            return "https://ollama.com"
        return f"http://{'host.docker.internal' if in_container() else 'localhost'}:11434"

    def _default_for_keys(self) -> str:
        if self.openrouter_key:
            return OPENROUTER_DEFAULT
        if self.ollama_url or self.ollama_key:
            return OLLAMA_DEFAULT
        if self.anthropic_key:
            return ANTHROPIC_DEFAULT
        if self.openai_key or self.openai_url:
            raise SetupError("Set THREADCREW_MODEL=openai:NAME to say which of the server's models to use.")
        raise SetupError(NO_MODEL)


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def in_container() -> bool:
    return Path("/.dockerenv").exists() or Path("/run/.containerenv").exists()
