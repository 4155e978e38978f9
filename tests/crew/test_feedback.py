"""Votes on answers, and the way from a bad answer to an evaluation case."""

import json

import yaml

from tests.fakes.model import call
from tests.fakes.site import FakeSite, article
from tests.rig.deployment import eventually
from tests.rig.scripts import everywhere, team


async def listed(crew, *options):
    done = await crew.cli("feedback", "--json", *options)
    assert (done.code, done.err) == (0, "")
    return json.loads(done.out)


async def stored_votes(crew, count):
    await eventually(lambda: len(crew.sql("SELECT 1 FROM crew_votes")) == count)


@everywhere
async def test_votes_on_any_post_of_an_answer_count_once_a_person_until_taken_back(crew, chat, model):
    model.script = team(
        orchestrator=lambda r: (
            "Hi." if r.asked.endswith("Hello") else call("coder", task="Write", handoff=True)
        ),
        coder=[call("write_file", file_path="/workspace/out/a.txt", content="a"), "A long story. " * 400],
    )
    await crew.start()
    hello, story = await crew.ask("Hello"), await crew.ask("A story")
    helped = await crew.ask("help")
    await crew.idle()
    first, *_, last = crew.answers(story.thread)
    assert last.files

    await chat.react(helped, "👍", by="ada")
    await chat.react(hello, "🎉", by="ada")
    await chat.react(hello, "👍", by="ada")
    await chat.react(first, "👎", by="grace")
    await chat.react(last, "👎", by="grace")
    await chat.react(last, "👍", by="bob")
    await stored_votes(crew, 4)
    await eventually(lambda: len(crew.sql("SELECT 1 FROM crew_names")) == 4)

    report = await listed(crew, "--bad")
    assert [tuple(rate.values()) for rate in report["souls"]] == [
        ("coder", 1, 1, 0.5),
        ("orchestrator", 1, 0, 1),
    ]
    [answer] = report["answers"]
    assert {vote["person"]["name"]: vote["good"] for vote in answer["votes"]} == {"grace": False, "bob": True}
    assert answer["turn"]["answer"].endswith("[attached: out/a.txt]")

    await chat.unreact(first, "👎", by="grace")
    await chat.unreact(last, "👎", by="grace")
    await stored_votes(crew, 2)
    assert (await crew.cli("forget", "--person", chat.user_id("bob"), "--yes")).code == 0
    assert [rate["soul"] for rate in (await listed(crew))["souls"]] == ["orchestrator"]
    assert "bob" not in str(crew.sql("SELECT * FROM crew_names"))


async def test_a_bad_answer_becomes_a_case_that_fails_until_the_answer_is_right(crew, chat, model):
    text = "The mill made 1,200 tonnes in 2019 and 1,500 tonnes in 2020."

    def answering(page, figure):
        steps = [call("read_page", url=page), f"It made {figure} tonnes [that year]({page})."]
        return team(orchestrator=call("researcher", task="The mill", handoff=True), researcher=steps)

    async with FakeSite({"/mill": article("The mill", *[text] * 5)}) as site:
        await crew.start(THREADCREW_FETCH_ALLOW=site.address)
        page, model.script = site.url("/mill"), lambda _: "Noted."
        opening = await crew.ask(f"Our supplier is at {page}")
        model.script = answering(page, "1,200")
        await chat.react(await crew.ask("What did it make in 2020?", thread=opening.thread), "👎", by="ada")
        await stored_votes(crew, 1)

    shown = (await crew.cli("feedback")).out
    [head] = [line for line in shown.splitlines() if "  turn " in line]
    assert shown.startswith("👎 ada (slack:")
    assert f": {page}\n" in shown
    assert (await crew.cli("feedback", "export", head.split()[-1], "--expect", "1500")).code == 0
    assert "may have been edited" in (await crew.cli("feedback", "export", head.split()[-1][:8])).err
    [file] = (crew.folder / "evals").iterdir()
    assert [line["role"] for line in yaml.safe_load(file.read_text())["history"]] == ["person", "team"]

    assert "the answer lacks 1500" in (await crew.cli("eval", "--cases", "evals")).out
    model.script = answering(page, "1,500")
    assert "1/1 100%" in (await crew.cli("eval", "--split", "own")).out
