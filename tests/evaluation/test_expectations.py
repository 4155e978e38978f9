"""What an operator writes as a case's expectations, and what counts as meeting it."""

import pytest

from agents.evaluation.cases import Case
from agents.evaluation.chat import FixedChat
from agents.evaluation.grading import answer_fault, attached_text
from agents.evaluation.own_cases import CaseFile, ChatMessage
from agents.seam import Answer
from agents.standalone import standalone_turn
from tests.fakes.model import call
from tests.patterns.scripts import Cast


def own(**fields):
    file = CaseFile(request="Hello", **fields)
    return Case(kind="own", split="own", id="a", request=file.request, facts=file.facts, file=file)


@pytest.mark.parametrize(
    ("fact", "said", "holds"),
    [
        ("1,500", "It made 1500 t.", True),
        ("1,500", "It made 1,500t.", True),
        ("1,500", "It made 21,500 t.", False),
        ("v2", "It is v2.1 now.", False),
        ("東京", "本社は東京です。", True),
        ("can't  log in", "You can’t **log in**.", True),
        ("$5", "About US$5.", True),
        ("straße", "STRASSE 4", True),
        ("cat", "Concatenate.", False),
    ],
)
def test_a_fact_is_found_however_it_is_typed(fact, said, holds):
    assert (not answer_fault(own(facts=[fact]), Answer(said, said))) == holds


async def test_a_fact_may_stand_in_an_attached_report():
    files = standalone_turn("t").files
    await files.save({"article/a.md": b"Sold: 1,200", "in/b.md": b"Sold: 99"})

    fault = answer_fault(own(facts=["1200", "99"]), Answer("See it.", "See it."), await attached_text(files))

    assert fault == "the answer lacks 99"


async def test_a_short_query_finds_the_messages_of_a_case():
    chat = FixedChat([ChatMessage(url="https://chat.example.org/1", text="The VPN is down.")])

    found = await chat.search("VPN", channel="", author="", after=None, before=None)

    assert [post.text for post in found.posts] == ["The VPN is down."]


async def test_a_group_that_calls_no_model_counts_as_used(operator, model):
    operator.add_soul("office", "description: Routes.\npattern: relay\nmembers: [desk]")
    operator.add_soul("desk", "description: Passes on.\npattern: relay\nmembers: [clerk]")
    operator.add_soul("clerk", "description: Files.")
    model.script = Cast(
        operator.souls, orchestrator=call("office", task="File", handoff=True), clerk="Filed."
    )

    assert await operator.run([own(uses=["office", "Desk", "clerk"])], None) == {}
