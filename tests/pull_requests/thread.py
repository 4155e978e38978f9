"""A thread whose lead has the repository's tools, and no sandbox to run commands in."""

from contextlib import AsyncExitStack
from dataclasses import replace
from itertools import count

from agents.assembly import open_team
from agents.config import TeamConfig
from agents.models.config import ModelConfig
from agents.redaction import Redactor
from agents.repos.checkout import load_checkout
from agents.repos.config import ReposConfig, parse_repositories
from agents.sandbox import SandboxConfig
from agents.seam import Action, ChatLine, Person, PlaceInfo, Question, Run
from agents.standalone import standalone_turn
from agents.storage.backends import in_memory
from agents.web.config import WebConfig
from tests.fakes.model import call, text_of

LINK = "https://acme.slack.com/archives/C1/p1700000000000100"
SOULS = {
    "orchestrator": "tools: [open_repo, open_pull_request, read_pull_request, read_file, write_file]",
    "summariser": "internal: true",
}


def write(path, content):
    return call("write_file", file_path=f"repo/{path}", content=content)


def propose(title="Raise the price", body="It was too low."):
    return call("open_pull_request", title=title, body=body)


class Place:
    shared = False

    async def describe(self):
        return PlaceInfo("C1", "#secret-plans", LINK, self.shared)


class Thread(AsyncExitStack):
    def __init__(self, folder, model, repo):
        super().__init__()
        self.folder, self.model, self.repo = folder, model, repo
        self.storage, self._numbers = in_memory(), count(1)
        self.turn = replace(standalone_turn("thread-1"), person=Person("slack:U1", "Ada"), place=Place())
        for name, keys in SOULS.items():
            (folder / "souls" / name).mkdir(parents=True)
            (folder / "souls" / name / "SOUL.md").write_text(
                f"---\ndescription: Helps.\n{keys}\n---\nHelp.\n"
            )

    async def start(self, **settings):
        """Called again, it stands for another worker, which has no mirror yet."""
        env = self.repo.env | settings
        forge, token = env.get("THREADCREW_FORGE", "github"), env["THREADCREW_FORGE_TOKEN"]
        config = TeamConfig(
            self.folder / "souls",
            ModelConfig(default="openai:scripted", openai_url=self.model.url, patience=0),
            WebConfig("", "", ()),
            SandboxConfig(home=self.folder / f"home-{next(self._numbers)}", backend="none"),
            Redactor(env),
            env,
            repos=ReposConfig(parse_repositories([self.repo.url]), forge, token),
        )
        self._team = await self.enter_async_context(open_team(config, self.storage))

    async def say(self, text, *steps):
        """Start a turn in which the model takes these steps, and then finishes. The first opens the repository."""
        steps = list(steps) if self.turn.request else [call("open_repo", repo=self.repo.name), *steps]
        self.model.script = lambda _: steps.pop(0) if steps else "That is all."
        self.turn.conversation.earlier += self.turn.request
        self.turn.ledger.said.append(text)
        number = next(self._numbers)
        request = [ChatLine(f"line-{number}", "person", "Ada", text)]
        self.turn = replace(self.turn, id=f"turn-{number}", request=request)
        return await self._team.run(self.turn)

    async def reply(self, question, text="Approve", turn=None):
        assert isinstance(question, Question), self.result
        return await self._team.run(replace(turn or self.turn, resumed=True, replies={question.id: text}))

    async def open_pull_request(self):
        await self.reply(await self.say("Raise the price", write("shop.py", "PRICE = 2\n"), propose()))

    async def ran(self, command, exit_code=0, output="", files=()):
        """Record a run on the files as they are now."""
        tree = (await load_checkout(self.turn.files)).tree
        await self.turn.ledger.add(Run(self.turn.id, "lead", command, exit_code, output, 1, files, tree=tree))

    @property
    def results(self):
        return [text_of(message) for message in self.model.requests[-1].messages if message["role"] == "tool"]

    @property
    def result(self):
        return self.results[-1]

    @property
    def actions(self):
        return [*dict.fromkeys(entry.text for entry in self.turn.ledger.entries if isinstance(entry, Action))]

    def pushed(self, branch):
        """Give the subjects of a branch's commits, the newest first."""
        return self.repo.git("log", "--format=%s", self.repo.branches()[branch]).splitlines()

    def file(self, branch, path):
        return self.repo.git("show", f"{self.repo.branches()[branch]}:{path}")
