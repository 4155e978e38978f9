import pytest
from langchain_core.messages import HumanMessage, SystemMessage

from agents.context import Job, working_on
from agents.models import backoff
from agents.models.client import Models
from agents.models.config import BUILT_IN_PROVIDERS, ModelConfig
from agents.standalone import standalone_turn
from tests.fakes.model import FakeModel
from tests.models.samples import tool

KEY = "sk-very-secret"


class Soul:
    """Asks the fake model through a real provider's client. "responses" is `openai:` on OpenAI's own host."""

    key = KEY
    tools = (tool("web_search", "query"), tool("write_file", "file_path", "content"), tool("clear_cache"))

    def __init__(self, model, provider):
        self.model, self.provider = model, provider.replace("responses", "openai")
        self.opened = []
        self.turn = standalone_turn("thread")
        self.previews = []
        self.configure()

    def configure(self, **settings):
        urls = {f"{name}_url": self.model.url for name in BUILT_IN_PROVIDERS}
        keys = {f"{name}_key": KEY for name in BUILT_IN_PROVIDERS}
        self.models = Models(ModelConfig(f"{self.provider}:main", **urls | keys | settings))
        self.opened.append(self.models)

    def hears(self, *replies):
        """The model gives these in order, and the last from then on."""
        left = list(replies)
        self.model.script = lambda _: left.pop(0) if left[1:] else left[0]

    async def ask(self, *messages, **options):
        options = {"names": [None], "tools": self.tools, "on_text": self.previews.append} | options
        with working_on(self.turn, Job("job", "researcher")):
            return await self.models.ask(
                messages or [SystemMessage("Be brief."), HumanMessage("Hi")], **options
            )


@pytest.fixture
def provider():
    return "openrouter"


@pytest.fixture
def stream():
    """Whether the server obeys `stream`."""
    return True


@pytest.fixture
async def model(stream):
    async with FakeModel(streams=stream) as model:
        yield model


@pytest.fixture
async def soul(model, provider, monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_PAUSE", 0.002)
    monkeypatch.setattr(ModelConfig, "on_openai_host", provider == "responses")
    soul = Soul(model, provider)
    yield soul
    for models in soul.opened:
        await models.close()
