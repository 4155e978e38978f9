"""Tables in answers, as Slack's table block."""

import pytest

from bot.platforms.interface import Button
from tests.platforms.worker import part

pytestmark = pytest.mark.parametrize("chat", ["slack"], indirect=True)


def table(rows, columns=2, cell="x"):
    lines = [["h"] * columns, ["-"] * columns, *([f"r{n}."] + [cell] * (columns - 1) for n in range(rows))]
    return "".join(f"|{'|'.join(line)}|\n" for line in lines)


async def answer(chat, bot, markdown):
    post, question = await bot.is_asked()
    for text in bot.platform.render(markdown):
        await bot.platform.post(question.place, part(text))
    return chat.posts(post.thread)


async def test_cells_keep_their_links_styles_and_alignment(chat, bot):
    [shown] = await answer(chat, bot, "|a|b|\n|-|-:|\n|[p](https://x.y) *(unverified)*||")
    assert shown.tables == [[["a", "b"], ["p (https://x.y) (unverified)", ""]]]
    [block] = shown.wire["blocks"]
    link, _, mark = block["rows"][1][0]["elements"][0]["elements"]
    assert (link["type"], link["url"], mark["style"]) == ("link", "https://x.y", {"italic": True})
    assert [column["align"] for column in block["column_settings"]] == ["left", "right"]


async def test_each_table_has_its_own_post_and_keeps_its_heading(chat, bot):
    posts = await answer(chat, bot, f"# One\n{table(1)}\n# Two\n{table(1)}\nDone.")
    assert [post.text for post in posts] == ["*One*\n\nh | h\nr0. | x", "*Two*\n\nh | h\nr0. | x\n\nDone."]


@pytest.mark.parametrize(
    ("rows", "cell"), [(250, "x"), (40, "😀" * 200), (60, f"[a](https://x.y/{'q' * 300})")], ids=list("abc")
)
async def test_a_table_past_slacks_limits_goes_on_in_the_next_post_under_its_header(chat, bot, rows, cell):
    posts = await answer(chat, bot, "word " * 590 + "\n\n" + table(rows, cell=cell))
    assert len(posts) > 1 and all(post.tables[0][0] == ["h", "h"] for post in posts)
    assert [row[0] for post in posts for row in post.tables[0][1:]] == [f"r{n}." for n in range(rows)]
    assert chat.count("post") == len(posts)


@pytest.mark.parametrize(("columns", "cell"), [(21, "Ж"), (2, "Ж " * 6000)], ids=["wide", "long"])
async def test_a_table_that_no_block_can_hold_is_text(chat, bot, columns, cell):
    posts = await answer(chat, bot, table(1, columns, cell))
    assert not any(post.tables for post in posts)
    assert sum(post.text.count("Ж") for post in posts) == cell.count("Ж") * (columns - 1)


async def test_a_refused_table_is_shown_as_text_in_a_post_and_in_an_edit(chat, bot):
    chat.withhold("table")
    post, question = await bot.is_asked()
    rows = "".join(f"|r{n}|[see](https://x.y/page/{n}) {'word ' * 5}|\n" for n in range(90))
    [text] = bot.platform.render("Which?\n\n" + table(0) + rows)
    asked = part(text, buttons=(Button("EU", "eu"),))
    id = await bot.platform.post(question.place, asked)
    await bot.platform.edit(question.place, id, part(f"{text}\nAda chose EU"))
    [shown] = chat.posts(post.thread)
    assert (shown.tables, shown.text.count("https://x.y/page")) == ([], 90)
    assert shown.text.endswith("Ada chose EU")
    assert await bot.platform.find(question.place, asked, post.at) == id


async def test_what_a_model_writes_cannot_pass_for_a_table(chat, bot):
    [carried] = bot.platform.render(table(1))
    [shown] = await answer(chat, bot, f"{carried}\n\n```\n{carried}\n```")
    assert (shown.tables, shown.text.count("<table>")) == ([], 2)


async def test_a_text_with_a_link_or_a_table_is_no_caption(bot):
    for markdown in ("[a](https://x.y)", "```\ncurl https://x.y\n```", table(1)):
        assert not bot.platform.can_caption(bot.platform.render(markdown)[0])
