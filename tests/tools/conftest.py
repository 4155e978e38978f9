"""The real team in this process, led by one soul whose calls the test makes."""

from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from agents.assembly import open_team
from agents.config import TeamConfig
from agents.models.config import ModelConfig
from agents.redaction import Redactor
from agents.sandbox import SandboxConfig
from agents.seam import Action, ChatLine, Person
from agents.souls import loader
from agents.standalone import standalone_turn
from agents.storage.backends import in_memory
from agents.web.config import WebConfig
from tests.fakes.model import FakeModel, text_of
from tests.fakes.site import FakeSite
from tests.fakes.tavily import FakeTavily

SECRET = "sk-live/0123+4567=89"
TOOLS = (
    "ask_user, remember, forget, schedule, calculate, web_search, read_page, read_file, write_file, execute"
)


class Schedules(list):
    async def add(self, cron, timezone, request):
        self.append((cron, timezone, request))
        return "Scheduled."


class Harness(AsyncExitStack):
    secret = SECRET

    def __init__(self, folder, model, tavily):
        super().__init__()
        self.folder, self.model, self.tavily = folder, model, tavily
        self.storage, self.schedules, self.turns = in_memory(), Schedules(), 0
        self.soul("orchestrator", f"tools: [{TOOLS}]")
        self.soul("summariser", "internal: true")
        self.new_thread()

    def write(self, path, text):
        path = self.folder / "souls" / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def soul(self, name, keys="", body=""):
        self.write(f"{name}/SOUL.md", f"---\ndescription: Helps.\n{keys}\n---\nYou are {name}. {body}\n")

    def new_thread(self, *, by="ada", private=False):
        turn, person = (
            standalone_turn(f"thread-{self.turns}"),
            Person(f"local:{by}", by, timezone="Asia/Tokyo"),
        )
        self.turn = replace(turn, person=person, private=private, schedules=self.schedules)

    async def start(self, *, sandbox="none", **web):
        """Called again, it stands for a restart: only the stored state is kept."""
        config = TeamConfig(
            self.folder / "souls",
            ModelConfig(default="openai:scripted", openai_url=self.model.url, patience=0),
            WebConfig("tvly-key", self.tavily.url, ("127.0.0.1",), **web),
            SandboxConfig(home=self.folder / "home", backend=sandbox),
            Redactor({"SHOP_TOKEN": SECRET}),
            {"SHOP_TOKEN": SECRET},
        )
        self._team = await self.enter_async_context(open_team(config, self.storage))

    async def say(self, text, *steps, **line):
        """Start a turn in which the models, whoever asks, take these steps in order, and then finish."""
        steps, self.turns = list(steps), self.turns + 1
        self.model.script = lambda _: steps.pop(0) if steps else "That is all."
        self.turn.conversation.earlier += self.turn.request
        self.turn.ledger.said.append(text)
        request = [ChatLine(f"line-{self.turns}", "person", self.turn.person.name, text, **line)]
        self.turn = replace(self.turn, id=f"turn-{self.turns}", request=request)
        return await self._team.run(self.turn)

    async def reply(self, question, text):
        return await self._team.run(replace(self.turn, resumed=True, replies={question.id: text}))

    @property
    def results(self):
        """What the tools returned in the latest job, as the model got it."""
        return [text_of(message) for message in self.model.requests[-1].messages if message["role"] == "tool"]

    @property
    def actions(self):
        return [(entry.kind, entry.text) for entry in self.turn.ledger.entries if isinstance(entry, Action)]

    async def memories(self):
        found = await self.storage.memories.visible(self.turn.audience, self.turn.person.id)
        return [memory.text for memory in found]


@pytest.fixture
async def team(tmp_path, monkeypatch):
    monkeypatch.setattr(loader, "BUILT_IN", tmp_path / "built-in")
    async with FakeModel() as model, FakeTavily() as tavily, Harness(tmp_path, model, tavily) as team:
        yield team


@pytest.fixture
async def site():
    async with FakeSite() as site:
        yield site
