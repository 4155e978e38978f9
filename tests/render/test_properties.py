import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.platforms.interface import Part
from bot.platforms.slack.block_kit import content_of
from bot.render import discord, slack
from bot.render.parser import parse
from bot.render.plain import literal
from bot.render.preview import opening
from tests.fakes.slack import block_kit

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)
both = pytest.mark.parametrize("platform", [slack, discord], ids=["slack", "discord"])

TRACERS = "Ж漢😀"
"""No markup uses these, so each one written has to be shown."""
MARKS = [
    *"*_~`[]()<>|\\&@#!:\n \t",
    "**",
    "：",
    "```",
    "\n```\n",
    "\n````py\n",
    "\n\n",
    "\n> ",
    "\n- ",
    "\n   1. ",
    "\n# ",
]
PINGS = [
    "@everyone",
    "@here",
    "<!channel>",
    "<@U12>",
    "<@123>",
    "<@&123>",
    "<#123>",
    "&#64;here",
    "every",
    "one",
]
OTHERS = [
    "[Ж @here](https://x.y/@everyone)",
    "![漢](http://x.y/i.png) ",
    " https://x.y/<@1> ",
    "\n\n|a|b|\n|-|-|\n",
]

pieces = st.sampled_from([*TRACERS * 6, *MARKS, *PINGS, *OTHERS, "word ", "👩‍👩‍👧", "\u0301"])
phrases = st.lists(pieces, max_size=12).map("".join)
runs = st.builds(lambda phrase, times: (phrase * times)[:4500], phrases, st.sampled_from([1, 1, 1, 3, 700]))
markdowns = st.lists(runs, max_size=5).map("".join)


def tracers(text):
    text = text.replace("%D0%96", "Ж").replace("%E6%BC%A2", "漢").replace("%F0%9F%98%80", "😀")
    return Counter(character for character in text if character in TRACERS)


@both
@seeded
@given(markdown=markdowns)
def test_every_part_fits_loses_nothing_and_pings_nobody(platform, markdown):
    parts = platform.render(markdown)
    if platform is slack:
        assert not tracers(markdown) - tracers("".join(parts))
        assert all(block_kit.valid(content_of(Part("", part))["blocks"]) for part in parts)
        parts = [run for part in parts for run in slack.without_table(part)]
    assert not tracers(markdown) - tracers("".join(parts))
    for part in parts:
        assert part.strip()
        assert len(part.encode("utf-16-le")) // 2 <= platform.LIMIT
        assert not re.search(r"@everyone|@here|<[@#][!&]?\d", part)
        if platform is slack:
            assert part.count("```") % 2 == 0
            assert not re.search(r"<|&(?!amp;|lt;|gt;)", re.sub(r"<(https?://|mailto:)[^<>]+>", "", part))


@both
@seeded
@given(lengths=st.lists(st.integers(0, 1500), max_size=6))
def test_links_stay_whole_and_in_order(platform, lengths):
    markdown = " ".join(f"{'x' * length} [see part {n}](https://x.y/{n})" for n, length in enumerate(lengths))
    link = (
        r"<https://x.y/(\d+)\|see part \1>"
        if platform is slack
        else r"\[see part (\d+)\]\(<https://x.y/\1>\)"
    )
    found = [int(n) for part in platform.render(markdown) for n in re.findall(link, part)]
    assert found == list(range(len(lengths)))


@seeded
@given(name=phrases | st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=20))
def test_a_literal_reads_as_it_was_written(name):
    inline = [child for token in parse(literal(name)) for child in token.children or ()]
    assert {child.type for child in inline} <= {"text"}
    assert "".join(child.content for child in inline) == " ".join(name.split())


@seeded
@given(markdown=markdowns, limit=st.integers(20, 2000))
def test_an_opening_keeps_to_its_limit(markdown, limit):
    assert len(opening(markdown, limit)) <= limit
