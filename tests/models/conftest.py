import pytest
from langchain_core.messages import HumanMessage, SystemMessage

from agents.context import Job, working_on
from agents.models import backoff
from agents.models.client import Models
from agents.models.config import PROVIDERS, ModelConfig
from agents.standalone import standalone_turn
from tests.fakes.model import FakeModel

KEY = "sk-very-secret"


def tool(name, *required, **properties):
    fields = {field: {"type": "string"} for field in required} | properties
    parameters = {"type": "object", "properties": fields, "required": list(required)}
    return {"type": "function", "function": {"name": name, "description": name, "parameters": parameters}}


class Soul:
    """Asks the fake model through a real provider's client."""

    key = KEY
    tools = (tool("web_search", "query"), tool("write_file", "file_path", "content"), tool("clear_cache"))

    def __init__(self, model, provider, stream):
        self.model, self.provider, self.stream = model, provider, stream
        self.turn = standalone_turn("thread")
        self.previews = []
        self.configure()

    def configure(self, **settings):
        urls = {f"{name}_url": self.model.url for name in PROVIDERS}
        keys = {f"{name}_key": KEY for name in PROVIDERS}
        self.models = Models(ModelConfig(f"{self.provider}:main", **urls | keys | settings))

    def hears(self, *replies):
        """The model gives these in order, and the last from then on."""
        left = list(replies)
        self.model.script = lambda _: left.pop(0) if left[1:] else left[0]

    async def ask(self, *messages, **options):
        on_text = self.previews.append if self.stream else None
        options = {"names": [None], "tools": self.tools, "on_text": on_text} | options
        with working_on(self.turn, Job("job", "researcher")):
            return await self.models.ask(
                messages or [SystemMessage("Be brief."), HumanMessage("Hi")], **options
            )


@pytest.fixture
def provider():
    return "openrouter"


@pytest.fixture
def stream():
    return False


@pytest.fixture
async def model():
    async with FakeModel() as model:
        yield model


@pytest.fixture
async def soul(model, provider, stream, monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_PAUSE", 0.002)
    soul = Soul(model, provider, stream)
    yield soul
    await soul.models.close()
