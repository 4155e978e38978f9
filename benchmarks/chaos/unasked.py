"""The part of a chaos run in which the bot starts on its own or keeps quiet: alerts, reminders and thanks."""

import asyncio
import random
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count, cycle

from benchmarks.chaos.judge import Verdict
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import Call, Request, call
from tests.fakes.slack import FakeSlack
from tests.platforms.driver import Post
from tests.rig.deployment import Deployment

CASE = re.compile(r"\b(alert|noise|reminder|greeting|thanks)(\d+)\b")
ALERTS, DESK = "alerts", "desk"
OWNER = "oncall"


def reply_to(request: Request, reminder_seconds: float) -> tuple[str, str | Call] | None:
    """Return the step's name and the lead's reply, or None if the request is for another part of the run."""
    if not (found := CASE.findall(request.asked)):
        return None
    kind, number = found[-1]
    name = f"{kind}{number}"
    if kind in ("noise", "thanks"):
        return name, call("stay_silent")
    if kind != "reminder":
        return name, f"Done with {name}."
    if "due now" in request.asked:
        return f"{name} due", f"Time for {name}."
    if request.results and not request.results[-1].startswith("Error"):
        return f"{name} set", f"Done with {name}."
    at = datetime.now(UTC) + timedelta(seconds=reminder_seconds)
    return name, call("schedule", request=name, at=at.isoformat())


@dataclass
class Case:
    name: str
    message: Post
    posts: list[str]
    """The start of each post that its thread should get."""
    reaction: str = ""
    pings: str = ""
    """Whom the post that begins with "Time for" notifies."""


@dataclass
class Unasked:
    chat: FakeSlack | FakeDiscord
    seed: int
    duplicated: float
    cases: list[Case] = field(default_factory=list)

    def set_up(self, crew: Deployment) -> None:
        """The rate of alerts is lifted, since each of them is to get its turn."""
        chat = self.chat
        keys = {"id": chat.channel_id(ALERTS), "bots": chat.bot_ids("pager")[0], "owner": chat.user_id(OWNER)}
        chat.channel(DESK)
        (crew.folder / "channels").mkdir()
        front_matter = "".join(f"{key}: '{value}'\n" for key, value in keys.items())
        (crew.folder / "channels" / "alerts.md").write_text(f"---\n{front_matter}---\n")
        crew.env["THREADCREW_ALERTS_PER_HOUR"] = "100000"

    async def run(self, per_second: float, asking: asyncio.Task[None]) -> None:
        """Go on for as long as questions are asked."""
        chance, thanking = random.Random(f"unasked {self.seed}"), []
        for number, kind in zip(count(1), cycle(["reminder", "alert", "greeting", "noise"])):
            if asking.done():
                break
            name, twice = f"{kind}{number}", chance.random() < self.duplicated
            if kind in ("alert", "noise"):
                message = await self.chat.say(name, by="pager", bot=True, channel=ALERTS, duplicate=twice)
                quiet = kind == "noise"
                self.cases.append(
                    Case(name, message, [] if quiet else [f"Done with {name}"], "🔍" if quiet else "")
                )
            else:
                person = f"person{number}"
                message = await self.chat.say(name, by=person, channel=DESK, mention=True, duplicate=twice)
                self.cases.append(case := Case(name, message, [f"Done with {name}"]))
                if kind == "reminder":
                    case.posts.append(f"Time for {name}")
                    case.pings = person
                else:
                    thanking.append(asyncio.create_task(self._thank(case, number, person)))
            await asyncio.sleep(chance.uniform(0.2, 1.8) / per_second)
        if thanking:
            await asyncio.wait(thanking, timeout=60)

    async def _thank(self, greeting: Case, number: int, person: str) -> None:
        await self.chat.until(lambda: self._answers(greeting), float("inf"))
        message = await self.chat.say(f"thanks{number}", by=person, thread=greeting.message.thread)
        greeting.message, greeting.reaction = message, "👍"

    def _answers(self, case: Case) -> list[Post]:
        posts = self.chat.posts(case.message.thread)
        return [post for post in posts if "Stop" not in post.buttons and not post.edits]

    def add_to(self, verdict: Verdict) -> None:
        """A reaction is the answer that silence gives, and a reminder that pings nobody has not reached anybody."""
        for case in self.cases:
            answers = self._answers(case)
            given = Counter(
                next((owed for owed in case.posts if owed in post.text), post.text) for post in answers
            )
            verdict.lost += Counter(case.posts) - given
            verdict.duplicated += (given - Counter(case.posts)).elements()
            if case.reaction and case.reaction not in self.chat.reactions(case.message):
                verdict.lost.append(f"the reaction for {case.name}")
            if any("Time for" in post.text and post.notified != {case.pings} for post in answers):
                verdict.lost.append(f"the ping for {case.name}")
            verdict.stop_buttons += sum(
                "Stop" in post.buttons for post in self.chat.posts(case.message.thread)
            )
