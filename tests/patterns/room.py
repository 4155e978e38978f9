"""One thread with the real team, in this process."""

from contextlib import AsyncExitStack
from dataclasses import replace

from agents.assembly import open_team
from agents.config import TeamConfig
from agents.models.config import ModelConfig
from agents.redaction import Redactor
from agents.sandbox import SandboxConfig
from agents.seam import ChatLine, Person
from agents.standalone import standalone_turn
from agents.storage.backends import in_memory
from agents.web.config import WebConfig
from tests.patterns.scripts import Cast


class Room(AsyncExitStack):
    def __init__(self, folder, model, tavily):
        super().__init__()
        self.home, self.souls, self.model, self.tavily = folder / "home", folder / "souls", model, tavily
        self.events, self.storage = [], in_memory()
        self.turn = replace(
            standalone_turn("thread"), person=Person("local:ada", "Ada"), report=self.events.append
        )

    def soul(self, name, keys=""):
        (self.souls / name).mkdir(parents=True, exist_ok=True)
        text = f"---\ndescription: Does the work of {name}.\n{keys}\n---\nYou are {name}.\n"
        (self.souls / name / "SOUL.md").write_text(text)

    def group(self, pattern, members="a, b, c", keys="", name="group"):
        self.soul(name, f"pattern: {pattern}\nmembers: [{members}]\n{keys}")
        for member in members.split(", "):
            if not (self.souls / member).exists():
                self.soul(member, "tools: [ask_user, web_search]")

    async def open(self, souls=None, /, *, sandbox="none", **scripts):
        config = TeamConfig(
            souls or self.souls,
            ModelConfig(default="openai:scripted", openai_url=self.model.url, patience=0),
            WebConfig("tvly-key", self.tavily.url),
            SandboxConfig(home=self.home, backend=sandbox),
            Redactor({}),
            {},
        )
        self.model.script = self.cast = Cast(config.souls, **scripts)
        self.team = await self.enter_async_context(open_team(config, self.storage))
        return self.cast

    async def say(self, text, to=None):
        """Start a turn. With `to`, that soul leads it."""
        conversation, id = self.turn.conversation, self.turn.id + "+"
        conversation.earlier += [*self.turn.request, *conversation.later]
        conversation.later.clear()
        self.turn.ledger.said.append(text)
        request = [ChatLine(id, "person", "Ada", text)]
        self.turn = replace(self.turn, id=id, request=request, soul=to)
        return await self.team.run(self.turn)

    async def reply(self, question, text):
        return await self.team.run(replace(self.turn, resumed=True, replies={question.id: text}))

    async def resume(self):
        return await self.team.run(replace(self.turn, resumed=True))

    def steer(self, text):
        self.turn.conversation.later.append(ChatLine(text, "person", "Ada", text))

    @property
    def files(self):
        return {path: content.decode() for path, (_, content) in self.turn.files.files.items()}
