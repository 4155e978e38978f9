"""Odd messages in, and tables out, through the whole program."""

from dataclasses import replace

import pytest


@pytest.fixture(params=["slack", "discord"])
def platform(request):
    return request.param


async def test_cells_a_forward_and_half_an_emoji_reach_the_model_and_its_table_is_shown_once(
    crew, chat, model
):
    model.script = lambda _: "**结论：**2*3*4\n\n| host | state |\n|---|---|\n| db1 | full |"
    await crew.start()
    original = await chat.say("It broke at noon", by="bob")

    answer = await crew.ask(f"\ud83d {chat.tag('bob')}", forward=original, table=[["host"], ["db-seven"]])

    for words in ("\ufffd @bob", "It broke at noon", "db-seven"):
        assert words in model.requests[0].asked
    assert (answer.text.count("db1"), answer.text.count("2*3*4")) == (1, 1)
    assert answer.tables == ([[["host", "state"], ["db1", "full"]]] if chat.name == "slack" else [])


@pytest.mark.parametrize("platform", ["slack"])
async def test_a_reply_in_the_thread_of_a_dm_knows_its_root_and_the_answer(crew, chat, model):
    model.script = lambda _: "It is Canberra."
    await crew.start()
    root = await chat.say("Capital of Australia?", dm=True)
    await chat.until(lambda: any("Canberra" in post.text for post in chat.posts(root.thread)))

    await crew.ask("Why there?", thread=replace(root.thread, id=root.id))

    prompt = str(model.requests[-1].messages)
    assert [prompt.count(words) for words in ("Capital of Australia?", "It is Canberra.", "Why there?")] == [
        1
    ] * 3
