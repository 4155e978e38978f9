"""Dying at each point from the approval to the answer gives one branch, one commit and one pull request."""

import asyncio
from contextlib import suppress

import pytest
from aiohttp import web

from agents.forges.github import GitHub
from agents.repos.mirror import Mirror
from agents.seam import Answer
from agents.standalone import MemoryFiles, MemoryLedger, MemoryNotes
from tests.pull_requests.thread import propose, write

LASTING_EFFECTS = [
    (MemoryNotes, "put"),
    (MemoryFiles, "save"),
    (MemoryLedger, "add"),
    (Mirror, "push"),
    (GitHub, "create_pull_request"),
    (GitHub, "set_body"),
]


class Reaper:
    """Ends each run right after the first lasting effect that no earlier run had."""

    def __init__(self, monkeypatch):
        self.deaths, self._run = [], None
        for owner, name in LASTING_EFFECTS:
            monkeypatch.setattr(owner, name, self._deadly(getattr(owner, name)))

    def _deadly(self, method):
        async def effect(owner, *arguments, **options):
            result = await method(owner, *arguments, **options)
            point = method.__name__, repr(arguments[1:] if isinstance(owner, Mirror) else arguments[:1])
            if self._run and point not in self.deaths:
                self.deaths.append(point)
                self._run.cancel()
                await asyncio.Event().wait()
            return result

        return effect

    async def until_answered(self, run):
        while len(self.deaths) < 20:
            self._run = asyncio.create_task(run())
            with suppress(asyncio.CancelledError):
                outcome, self._run = await self._run, None
                return outcome
        pytest.fail(f"It does something new each time: {self.deaths}")


async def test_a_death_after_each_lasting_effect(thread, repo, monkeypatch):
    reaper = Reaper(monkeypatch)
    for title, price, effect in (
        ("Raise the price", 2, "create_pull_request"),
        ("Raise it more", 3, "set_body"),
    ):
        question = await thread.say(title, write("shop.py", f"PRICE = {price}\n"), propose(title))
        reaper.deaths.clear()

        outcome = await reaper.until_answered(lambda question=question: thread.reply(question))

        assert isinstance(outcome, Answer) and "The person approved" in thread.result
        assert {name for name, _ in reaper.deaths} == {"put", "push", "save", "add", effect}
    [pull] = repo.pulls
    assert set(repo.branches()) == {"main", pull.branch}
    assert thread.pushed(pull.branch) == ["Raise it more", "Raise the price", "Start the project"]
    assert pull.body.count("Asked for by") == len(thread.actions) == 2


async def test_replies_that_get_lost_repeat_nothing(thread, repo, github):
    for request in "POST .*/git-receive-pack", "POST .*/pulls":
        github.fail(request, web.Response(status=502), lands=True)

    await thread.open_pull_request()

    [pull] = repo.pulls
    assert thread.pushed(pull.branch) == ["Raise the price", "Start the project"]
    assert "Opened draft pull request #1" in thread.result


@pytest.mark.parametrize("meanwhile", ["pushed", "merged"])
async def test_what_people_do_between_a_death_and_the_next_worker_stands(thread, repo, github, meanwhile):
    question = await thread.say("Raise the price", write("shop.py", "PRICE = 2\n"), propose())
    created = github.hold("POST .*/pulls")
    run = asyncio.create_task(thread.reply(question))
    await created.wait()
    run.cancel()
    await asyncio.wait([run])
    [pull] = repo.pulls
    repo.push({"shop.py": "PRICE = 5\n"}, pull.branch, "Make it 5")
    if meanwhile == "merged":
        repo.merge(1)
    before = repo.branches()

    await thread.start()
    await thread.reply(question)

    assert (repo.branches(), len(repo.pulls), len(thread.actions)) == (before, 1, 1)
    assert ("It has been merged since" in thread.result) == (meanwhile == "merged")
