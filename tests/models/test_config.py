import subprocess
import sys

import pytest

from agents.models import config
from agents.models.config import ModelConfig
from agents.seam import SetupError


@pytest.mark.parametrize(
    ("settings", "name", "resolved"),
    [
        ({"openrouter_key": "k", "ollama_key": "k"}, None, "openrouter:anthropic/claude-sonnet-5"),
        ({"ollama_key": "k"}, None, "ollama:gemma4:31b"),
        ({"ollama_url": "http://localhost:11434"}, None, "ollama:gemma4:31b"),
        ({"anthropic_key": "k"}, None, "anthropic:claude-sonnet-5"),
        ({"default": "Azure_OpenAI:ours"}, None, "azure_openai:ours"),
        ({"default": " Ollama: qwen3:8b "}, None, "ollama:qwen3:8b"),
        ({"default": "ollama:a", "openai_url": "http://localhost:8080/v1"}, "openai:b", "openai:b"),
    ],
)
def test_a_name_resolves(settings, name, resolved):
    assert ModelConfig(**settings).configured
    assert ModelConfig(**settings).resolve(name) == resolved


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"default": "gpt-5"}, "THREADCREW_MODEL=gpt-5 is not of the form"),
        ({"default": "ollama:"}, "provider:name"),
        ({"default": "openrouter:a/b"}, "needs OPENROUTER_API_KEY"),
        ({"default": "openai:a"}, "needs OPENAI_API_KEY"),
        ({"default": "anthropic:a"}, "needs ANTHROPIC_API_KEY"),
        ({"openai_key": "k"}, "Set THREADCREW_MODEL"),
        ({"default": "openai:a", "openai_url": "localhost:8080"}, "OPENAI_BASE_URL must be a URL"),
        ({"ollama_url": "http://localhost:port"}, "OLLAMA_BASE_URL must be a URL"),
        ({"openrouter_key": "“sk-1”"}, "OPENROUTER_API_KEY holds"),
    ],
)
def test_a_wrong_setting_is_named(settings, advice):
    with pytest.raises(SetupError, match=advice):
        ModelConfig(**settings).resolve(None)


def test_with_no_model_three_lines_say_what_to_set():
    assert not ModelConfig().configured
    with pytest.raises(SetupError, match="OPENROUTER_API_KEY") as error:
        ModelConfig().resolve(None)
    assert len(str(error.value).splitlines()) == 3


@pytest.mark.parametrize(
    ("settings", "container", "url"),
    [
        ({}, False, "http://localhost:11434"),
        ({}, True, "http://host.docker.internal:11434"),
        ({"ollama_key": "k"}, True, "https://ollama.com"),
        ({"ollama_url": "http://gpu:1/v1/"}, True, "http://gpu:1"),
        ({"ollama_url": "gpu"}, False, "http://gpu:11434"),
    ],
)
def test_ollama_is_found_where_it_runs(settings, container, url, monkeypatch):
    monkeypatch.setattr(config, "in_container", lambda: container)
    assert ModelConfig(**settings).url("ollama") == url


def test_keys_stay_out_of_the_repr():
    assert "secret" not in repr(
        ModelConfig(openrouter_key="secret", ollama_key="secret", openai_key="secret", anthropic_key="secret")
    )


@pytest.mark.parametrize(
    ("url", "is_openai"),
    [
        (None, True),
        ("https://api.openai.com/v1", True),
        ("https://EU.api.openai.com:443/v1/", True),
        ("https://api.openai.com.example.org/v1", False),
        ("http://localhost:8080/v1", False),
    ],
)
def test_openai_is_known_by_its_host(url, is_openai):
    assert ModelConfig(openai_url=url).on_openai_host is is_openai


def test_chat_completions_needs_no_providers_package():
    program = """
import sys
from agents.models.client import ModelConfig, Models
Models(ModelConfig(openrouter_key="k", openai_url="http://localhost:1/v1")).prepare([None, "openai:a"])
print(*{"openrouter", "openai", "ollama", "anthropic", "genai_prices", "PIL"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "\n"
