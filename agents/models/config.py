"""Which providers are set up, and which model a name stands for."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from agents.seam import SetupError

PROVIDERS = ("openrouter", "ollama", "openai")
OPENROUTER_DEFAULT = "openrouter:anthropic/claude-sonnet-5"
OLLAMA_DEFAULT = "ollama:gemma4:31b-cloud"
KEY_SETTINGS = {"openrouter": "OPENROUTER_API_KEY", "ollama": "OLLAMA_API_KEY", "openai": "OPENAI_API_KEY"}
URL_SETTINGS = {"openrouter": "OPENROUTER_API_BASE", "ollama": "OLLAMA_BASE_URL", "openai": "OPENAI_BASE_URL"}
NO_MODEL = """\
No model is set up. Put OPENROUTER_API_KEY in .env or the environment (keys: https://openrouter.ai/keys),
or OLLAMA_BASE_URL=http://localhost:11434 for Ollama (OLLAMA_API_KEY for its cloud),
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
    patience: float = 300
    """The longest that passing faults are retried, in seconds."""
    context_tokens: int = 65536

    @property
    def configured(self) -> bool:
        """Whether the operator has set anything about models. `resolve` says if it is enough."""
        keys = self.openrouter_key, self.ollama_key, self.openai_key
        return any((self.default, self.ollama_url, self.openai_url, *keys))

    def resolve(self, name: str | None) -> str:
        """The `provider:name` to use for a soul's model. None stands for the default."""
        origin = f"The model {name!r}" if name else f"THREADCREW_MODEL={self.default}"
        provider, _, model = (name or self.default or self._implied()).partition(":")
        provider, model = provider.strip().lower(), model.strip()
        if provider not in PROVIDERS or not model:
            raise SetupError(
                f"{origin} is not of the form provider:name, such as {OPENROUTER_DEFAULT}. "
                f"The providers are {', '.join(PROVIDERS)}."
            )
        if provider == "openrouter" and not self.openrouter_key:
            raise SetupError(f"{origin} needs OPENROUTER_API_KEY.")
        if provider == "openai" and not (self.openai_key or self.openai_url):
            raise SetupError(f"{origin} needs OPENAI_API_KEY, or OPENAI_BASE_URL for your own server.")
        if not is_web_address(self.url(provider)):
            raise SetupError(f"{URL_SETTINGS[provider]} must be a URL that starts with http:// or https://.")
        if not all("!" <= character <= "~" for character in self.key(provider) or ""):
            raise SetupError(f"{KEY_SETTINGS[provider]} holds a space or an odd character. Paste it again.")
        return f"{provider}:{model}"

    def key(self, provider: str) -> str | None:
        return {"openrouter": self.openrouter_key, "ollama": self.ollama_key}.get(provider, self.openai_key)

    def url(self, provider: str) -> str:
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

    def _implied(self) -> str:
        if self.openrouter_key:
            return OPENROUTER_DEFAULT
        if self.ollama_url or self.ollama_key:
            return OLLAMA_DEFAULT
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
