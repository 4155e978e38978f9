import asyncio
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agents import evidence
from agents.evidence.urls import url_key
from agents.seam import Source
from agents.standalone import standalone_turn

MARS, VENUS, INVENTED = (
    "https://space.example/mars",
    "https://space.example/venus",
    "https://made-up.example/x",
)
FORMS = [
    "See [the page](URL).",
    'See [the page](<URL> "title").',
    "See [the page][p].\n\n[p]: URL",
    "See <URL>.",
    "See URL, or not.",
    "See (**URL**).",
    "See <URL|the page>.",
    "![a picture](URL)",
    "[![a picture](URL)](URL)",
    "> - quoted\n>   and [nested](URL)",
    "| a | b |\n|---|---|\n| `x\\|y` | [page](URL) |",
    '<a href="URL">page</a>',
    "It is red [1].\r\n\r\nSources:\r\n[1] Mars - URL",
    "It is red.[^1]\n\n[^1]: URL",
    "It is red [1].\n\n## References\n1. [Mars](URL)",
    "It is red.\n\n**Sources**\n- URL",
]


@pytest.fixture(autouse=True)
async def pages(thread):
    await thread.read(MARS, "Mars is red. A year on Mars lasts 687 days.", "Mars")
    await thread.read(VENUS, "Venus is hot. A year on Venus lasts 225 days.", "Venus")


def rendered(markdown):
    return MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown)


@pytest.mark.parametrize("form", FORMS)
async def test_a_retrieved_link_is_posted_and_listed_once(thread, form):
    answer = await thread.passes(form.replace("URL", MARS))
    assert answer.text.endswith((f"**Sources:** [Mars]({MARS})", f"**Sources:** 1. [Mars]({MARS})"))
    assert answer.text.count("Sources") == 1
    assert MARS in answer.said
    assert "<img" not in rendered(answer.text)


@pytest.mark.parametrize("form", [*FORMS, "See www.made-up.example/x.", "See https&#58;//made-up.example/x"])
async def test_an_invented_link_is_a_fault_and_cannot_be_clicked(thread, form):
    faults, answer = await thread.fails(form.replace("URL", INVENTED))
    assert "made-up.example/x" in faults
    assert "made-up.example" not in answer.text


async def test_a_link_that_the_person_gave_stays(thread):
    await thread.told("What about <https://blog.example/a_(b)|this>? Or docs.example.org/intro")
    text = "I could not open https://blog.example/a_(b) (HTTP 404) or [the docs](https://docs.example.org/intro)."
    assert (await thread.passes(text)).text == text


async def test_a_figure_from_a_page_that_nobody_read_is_a_fault(thread):
    await thread.told("https://blog.example/post")
    faults, _ = await thread.fails("[The post](https://blog.example/post) counts 41 cases.")
    assert "never read" in faults


async def test_a_label_that_shows_another_address_is_replaced(thread):
    text = f"See [https://nasa.gov/mars]({MARS})."
    assert "another address" in (await evidence.find_problems(text, thread.turn, None))[0]
    assert "nasa" not in (await evidence.render_checked(text, thread.turn)).text
    await thread.passes(f"See [{MARS}]({MARS}) and [Node.js]({VENUS}).")


@pytest.mark.parametrize(
    "text",
    [
        f"Call `curl {INVENTED}` twice.",
        f"Set:\n\n```yaml\nurl: {INVENTED}\n```",
        "Then a[1] is [1, 2], and the list becomes [3].",
        "Hello!  \n\n* one\n* __two__\n\n[top](#top) and [the chart](out/chart.png)",
        "Sources:\n- coal\n- gas",
    ],
)
async def test_text_with_no_link_is_left_as_it_is(thread, text):
    assert (await thread.passes(text)).text == text


async def test_small_talk_reads_no_ledger_and_no_file(thread):
    turn = replace(thread.turn, ledger=None, files=None)
    assert await evidence.find_problems("Hi! I have ideas for your tests.", turn, None) == []
    assert (await evidence.render_checked("Hi!", turn, receipts=False)).text == "Hi!"


async def test_citations_are_numbered_in_order_and_show_their_passages(thread):
    answer = await thread.passes(
        f"Venus takes 225 days [7]. Mars takes 687.[2] Both are planets [2][7].\n\n[2]: {MARS}\n[7]: {VENUS}"
    )
    assert answer.said == (
        f"Venus takes 225 days [[1]]({VENUS}). Mars takes 687.[[2]]({MARS}) "
        f"Both are planets [[2]]({MARS}) [[1]]({VENUS})."
    )
    assert answer.text == f"{answer.said}\n\n**Sources:** 1. [Venus]({VENUS}) · 2. [Mars]({MARS})"
    assert answer.passages.index("lasts 225 days") < answer.passages.index("lasts 687 days")


async def test_checking_twice_changes_nothing(thread):
    once = await evidence.render_checked(f"[Mars]({MARS}) takes 600 days. Venus is hot: {VENUS}", thread.turn)
    twice = await evidence.render_checked(once.text, thread.turn)
    assert rendered(twice.text).count("unverified") == 1
    assert twice.text == once.text


@pytest.mark.parametrize(
    "text",
    [
        "Mars takes N days. [1]\n\nSources:\n[1] URL",
        "Mars takes N days. ([Mars](URL)) Venus takes 225 days ([Venus](OTHER)).",
        "Venus takes 225 days [1](OTHER). Mars takes N days [2](URL).",
        "Mars takes N days. It is red. [Source](URL)",
        "Mars takes N days.\n\nSource: URL",
        "- Mars takes approx. N days. It is red [1](URL).\n- Pluto was found in 1930.",
        "| Planet | Days | Source |\n|-|-|-|\n| Mars | N | [1](URL) |\n| Venus | 225 | [2](OTHER) |",
        "According to [the page](URL):\n\n- a year on Mars is N days",
        "Mars takes N days.\n\nSources:\n- URL",
    ],
)
async def test_a_figure_is_held_against_the_page_cited_for_it(thread, text):
    text = text.replace("URL", MARS).replace("OTHER", VENUS)
    await thread.passes(text.replace("N", "687"))
    faults, answer = await thread.fails(text.replace("N", "225"))
    assert "225" in faults
    assert answer.text.count("unverified") == 1


@pytest.mark.parametrize("text", ["Mars is red [1].", "Mars is red.\n\n**Sources**\n1. Nature, 2020"])
async def test_a_source_with_no_link_is_marked(thread, text):
    await thread.fails(text)


async def test_a_reading_list_keeps_its_comments(thread):
    comment = "a short and friendly page that is the best place to begin if you know nothing of the planet"
    assert comment in (await thread.passes(f"Sources:\n- [Mars]({MARS}): {comment}")).text


async def test_a_title_or_a_passage_cannot_bring_a_link_or_an_image(thread):
    hostile = f"x]({INVENTED}) ![i]({INVENTED}) <{INVENTED}|y>\n# www.made-up.example"
    await thread.read("https://odd.example/a)b", hostile, hostile)
    answer = await thread.passes("See <https://odd.example/a)b>.")
    html = rendered(answer.text + "\n\n" + answer.passages)
    assert html.count('href="') == html.count('href="https://odd.example/') == 3
    assert not any(part in html for part in ("<img", "://made-up", "www."))


async def test_sources_stand_outside_a_block_that_was_never_closed(thread):
    answer = await thread.passes(f"See {MARS}\n\n```text\nhello")
    assert "<strong>Sources:</strong>" in rendered(answer.text)


PIECES = [
    *"[]()<>!|`*\\ \n\t",
    "\n\n",
    "```",
    "> ",
    "- ",
    "1. ",
    "    ",
    "[1]",
    "[1]: ",
    "Sources:\n",
    "word",
    ". ",
]
PIECES += [
    MARS,
    INVENTED,
    f"[a]({INVENTED})",
    f"[a]({MARS})",
    f"]({INVENTED})",
    "|-|-|\n",
    "42",
    "unverified",
]


@settings(derandomize=True, deadline=None, database=None, max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_markdown_gets_an_invented_link_or_an_image_through(text):
    turn = standalone_turn("thread")
    turn.ledger.entries.append(Source(url_key(MARS), MARS, "Mars", "Mars is red.", 0))
    html = rendered(asyncio.run(evidence.render_checked(text, turn)).text)
    assert 'href="https://made-up' not in html
    assert 'src="http' not in html
