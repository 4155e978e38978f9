"""Marks and small scripts for the whole-program tests."""

import asyncio

import pytest

on_both_platforms = pytest.mark.parametrize("platform", ["slack", "discord"])
on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgres"])
on_postgres = pytest.mark.parametrize("database", ["postgres"])
everywhere = pytest.mark.parametrize(("platform", "database"), [("slack", "sqlite"), ("discord", "postgres")])
"""No adapter knows the database, so two runs cover both platforms and both databases."""

NO_SOURCE = "No source was read for this answer."


def lines_of(post):
    """A post's lines that are not empty, without either platform's marks of emphasis around them."""
    return [line.strip("_*") for line in post.text.splitlines() if line]


def soul_of(request):
    """Which built-in soul is asking, by its prompt."""
    openings = {
        "You lead a small team": "orchestrator",
        "You are the team's researcher": "researcher",
        "You are the team's coder": "coder",
        "You get the older part": "summariser",
    }
    return next((name for opening, name in openings.items() if request.system.startswith(opening)), "other")


def team(**scripts):
    """A script for each soul: a function of the request, or a list with the reply for each of its steps."""

    def script(request):
        own = scripts[soul_of(request)]
        if not isinstance(own, list):
            return own(request) if callable(own) else own
        start = max(n for n, message in enumerate(request.messages) if message["role"] == "user")
        step = own[sum(message["role"] == "assistant" for message in request.messages[start:])]
        return step(request) if callable(step) else step

    return script


def requests_of(model, soul):
    return [request for request in model.requests if soul_of(request) == soul]


def relay(request):
    return "\n\n".join(request.results)


def echo(request):
    return f"You said: {request.asked}"


class Held:
    """A reply that the model keeps back until `release()`."""

    def __init__(self, reply):
        self.reply, self.calls, self._released = reply, 0, asyncio.Event()

    async def __call__(self, request):
        self.calls += 1
        await self._released.wait()
        return self.reply(request) if callable(self.reply) else self.reply

    def release(self):
        self._released.set()
