"""What an approval shows, and who can give it."""

import json
from dataclasses import replace
from hashlib import sha256
from random import Random

import pytest

from agents.graph.arguments import readable
from agents.seam import Answer
from tests.fakes.model import call

DEPLOY = 'def deploy(version: str) -> str:\n    """Deploy."""\n    return "Deployed."\n'


def test_arguments_are_an_outline():
    arguments = {
        "title": "Fix **the** `thing` <!channel>",
        "count": 3,
        "zip": "01234",
        "body": 'Dear "team",\r\n\n\tcount: 4 \n',
        "to": [{"name": "Zoë", "tags": []}, None],
        "odd key": "",
    }
    assert [line.removeprefix("    ") for line in readable(arguments).split("\n")] == [
        "title: Fix **the** `thing` <!channel>",
        "count: 3",
        'zip: "01234"',
        "body:",
        '  │ Dear "team",⟨CR⟩',
        "  │",
        "  │ ⟨tab⟩count: 4⟨space⟩",
        "  │",
        "to:",
        "  - name: Zoë",
        "    tags: []",
        "  - null",
        '"odd key": ""',
    ]


@pytest.mark.parametrize(
    "character", "\0\u00a0\u00ad\u200b\u200d\u202e\u2028\u3164\u2800\ufe0f\ud800\U000e0041⟨"
)
def test_a_character_that_does_not_show_is_spelt_out(character):
    assert readable({"to": f"a{character}b"}) == f"    to: a⟨U+{ord(character):04X}⟩b"


@pytest.mark.parametrize("text", ["می\u200cخواهم", "👩\u200d💻 ❤\ufe0f", "日本語", r"C:\new\table"])
def test_ordinary_writing_is_left_alone(text):
    assert readable({"text": text}) == f"    text: {text}"


def test_no_two_values_look_the_same():
    pieces = [
        "a",
        "a: a",
        "- a",
        "│ a",
        '"a"',
        "a ",
        " a",
        "",
        "1",
        "null",
        "[]",
        "a\n",
        "a\na",
        "⟨tab⟩",
        "\t",
        "a:",
    ]
    values = [*pieces, 1, None, [], {}]
    for _ in range(2):
        values += [*([value] for value in values), *({key: value} for value in values for key in pieces[:5])]
    values += [[one, other] for one in values[:40] for other in values[:40]]
    different = {json.dumps(value): readable({"x": value}) for value in values}
    assert len(set(different.values())) == len(different)


def test_nothing_leaves_the_code_block():
    random = Random(0)
    for _ in range(300):
        name, text = ("".join(random.choices("a `~\n\r\v\f\x1c\x85\u2028\u2029", k=6)) for _ in range(2))
        assert all(line.startswith("    ") for line in readable({name: [text]}).splitlines())


async def asked(team, approvers, **turn):
    team.soul("orchestrator", f"needs_approval: [deploy]\napprovers: [{approvers}]")
    team.write("orchestrator/tools.py", DEPLOY)
    team.new_thread(by="U0ADA")
    team.turn = replace(team.turn, **turn)
    await team.start()
    return await team.say("Deploy", call("deploy", version="v2"))


async def test_an_approval_is_known_by_the_text_that_earlier_releases_showed(team):
    question = await asked(team, "")
    earlier = '0:**orchestrator** wants to call `deploy` with:\n\n    {\n      "version": "v2"\n    }'
    assert question.id.endswith(sha256(earlier.encode()).hexdigest()[:8])
    assert question.text.endswith("\n\n    version: v2")


async def test_the_requesters_yes_does_not_count_once_approvers_are_named(team):
    question = await asked(team, "")
    team.soul("orchestrator", "needs_approval: [deploy]\napprovers: [U0ADA, '<@U0SAM>', Admins]")
    await team.start()

    assert (await team.reply(question, "Approve")).approvers == ("U0SAM", "admins")


@pytest.mark.parametrize(
    ("approvers", "direct", "reason"),
    [("U0ADA", False, "its only approver"), ("U0SAM", True, "Ask in a channel")],
)
async def test_a_call_that_nobody_could_approve_is_refused_aloud(team, approvers, direct, reason):
    answer = await asked(team, approvers, direct=direct)
    assert isinstance(answer, Answer) and reason in answer.text
    assert "Deployed." not in team.results
