"""The whole program on Postgres behind PgBouncer in transaction mode."""

import asyncio

import pytest

from tests.fakes.model import call
from tests.rig.postgres import new_pooled_database


@pytest.fixture
def pooler(postgres_server):
    with new_pooled_database(postgres_server) as pooler:
        yield pooler


async def test_questions_memories_and_checkpoints_work_behind_a_transaction_pooler(pooler, crew, model):
    def script(request):
        if request.results:
            return f"Noted: {request.asked}"
        # Beside other people's memories, only the requester's very words are kept with no confirmation.
        return call("remember", fact=request.asked.partition(": ")[2])

    model.script = script
    await crew.start(POSTGRES_URI=pooler.uri, THREADCREW_SANDBOX="none")
    facts = [f"I like tea number {number}" for number in range(12)]

    answers = await asyncio.gather(*(crew.ask(fact, by=f"person{n}") for n, fact in enumerate(facts)))

    for fact, answer in zip(facts, answers, strict=True):
        assert answer.text.startswith("Noted") and fact in answer.text
    assert "Traceback" not in crew.log and "trying again" not in crew.log
