from dataclasses import replace

import pytest

from agents import evidence
from agents.evidence.urls import url_key
from agents.seam import ChatLine, Run, Source
from agents.standalone import standalone_turn


class Thread:
    """A turn whose ledger a test fills."""

    def __init__(self):
        self.turn = standalone_turn("thread")

    async def read(self, url, text, title="A page"):
        await self.turn.ledger.add(Source(url_key(url), url, title, text, 0))

    async def told(self, text):
        self.turn.ledger.said.append(text)

    async def wrote(self, path, text):
        await self.turn.files.save({path: text.encode()})

    async def ran(self, command, exit_code=0, output="", code=None, files=(), job="coder", turn="thread"):
        for path, text in (code or {}).items():
            await self.wrote(path, text)
        await self.turn.ledger.add(Run(turn, job, command, exit_code, output, 0.42, files, code or {}))

    def asked(self, text):
        self.turn = replace(self.turn, request=[ChatLine("request", "person", "Ada", text)])

    async def passes(self, text, job=None, author=None):
        assert await evidence.find_problems(text, self.turn, job, author) == []
        answer = await evidence.render_checked(text, self.turn)
        assert "unverified" not in answer.text
        assert await evidence.find_problems(answer.said, self.turn, job) == []
        return answer

    async def fails(self, text, job=None, author=None):
        """Returns the faults and the answer, having seen that a relay adds no fault and no mark."""
        faults = await evidence.find_problems(text, self.turn, job, author)
        assert faults
        marked = await evidence.annotate(text, self.turn, job)
        assert await evidence.find_problems(marked, self.turn, None) == []
        answer = await evidence.render_checked(marked, self.turn)
        assert answer.text.count("unverified") == marked.count("unverified") > 0
        return " ".join(faults), answer


@pytest.fixture
def thread():
    return Thread()
