"""Tables where the platform has none."""

import pytest
from rich.cells import cell_len

from bot.render import discord
from bot.render.aligned import WIDEST

CITED = "|db|price|\n|-|-|\n|[Postgres](https://p.org)|$9|\n|Redis|$7 [docs](https://r.io)|"
GRID = "```\ndb       | price\n---------+--------\nPostgres | $9\nRedis    | $7 docs\n```"


def shown(markdown):
    """Return the lines of the code block, and what follows it."""
    [text] = discord.render(markdown)
    _, code, after = text.split("```")
    return code.strip("\n").split("\n"), after.strip()


def test_a_cited_table_stays_a_table_over_its_links():
    assert discord.render(CITED) == [f"{GRID}\n\n[Postgres](<https://p.org>) · Redis: [docs](<https://r.io>)"]


def test_a_link_that_the_footer_gives_is_not_repeated():
    assert discord.render(f"{CITED}\n\nSources: [P](https://p.org) · [R](https://r.io)") == [
        f"{GRID}\n\nSources: [P](<https://p.org>) · [R](<https://r.io>)"
    ]


def test_a_long_address_is_short_in_its_cell_and_whole_under_the_table():
    url = f"https://www.p.org/{'docs/' * 20}"
    lines, after = shown(f"|db|see|\n|-|-|\n|Postgres|{url}|")
    assert (lines[-1], after) == ("Postgres | p.org/docs/docs/docs/do…", f"Postgres: <{url}>")


@pytest.mark.parametrize(
    ("row", "in_table", "note"),
    [
        ("Redis|$7 *(unverified)*", "Redis | $7(?)", "Redis, price: $7 (unverified)"),
        (
            "Redis [1]|$7, $8 (unverified: $7)",
            "Redis [1] | $7, $8(?)",
            "Redis, price: $7, $8 (unverified: $7)",
        ),
        ("Redis (unverified link)|$7", "Redis(?) | $7", "db: Redis (unverified link)"),
    ],
)
def test_a_mark_with_no_room_is_a_sign_and_is_spelled_out_under_the_table(row, in_table, note):
    lines, after = shown(f"|db|price|{'n' * 48}|\n|-|-|-|\n|{row}||")
    assert (lines[-1].rstrip(" |"), after) == (in_table, f"(?) {note}")


def test_a_mark_that_has_room_stays_in_its_cell():
    lines, after = shown("|db|price|\n|-|-|\n|Redis|$7 (unverified)|")
    assert (lines[-1], after) == ("Redis | $7 (unverified)", "")


def test_a_price_that_is_struck_out_stays_so():
    assert shown("|price|\n|-|\n|~~$9~~ $7|")[0][-1] == "~~$9~~ $7"


def test_a_cited_and_marked_table_in_japanese_is_aligned():
    lines, _ = shown(
        "|プラン|月額（税込）|\n|-|-:|\n|[プロ](https://p.jp)|1,980円|\n|ビジネス|4,980円(unverified)|"
    )
    assert lines[-1] == "ビジネス | 4,980円(unverified)"
    assert {cell_len(line) for line in lines} == {30}


def test_long_headers_take_two_lines_before_any_row_does():
    header = "|Provider|Price per user per month|Included storage|Free trial length|Support ends on|"
    lines, _ = shown(f"{header}\n|-|-|-|-|-|\n|Hostly|$19|250 GB|14 days|30 November 2027|")
    assert lines[:2] + lines[3:] == [
        "Provider | Price per      | Included | Free trial | Support ends on",
        "         | user per month | storage  | length     |",
        "Hostly   | $19            | 250 GB   | 14 days    | 30 November 2027",
    ]


@pytest.mark.parametrize("note", ["word " * 20, "容量が大きく、" * 6])
def test_rows_of_two_lines_are_ruled_apart(note):
    lines, _ = shown(f"|db|size|note|\n|-|-|-|\n|Postgres|250 GB|{note}|\n|Redis|1 GB|none|")
    assert [line[:8].strip() for line in lines] == ["db", "-" * 8, "Postgres", "", "-" * 8, "Redis"]
    assert "250 GB" in lines[2]
    assert max(map(cell_len, lines)) <= WIDEST


def test_a_table_that_is_too_wide_is_a_list_for_each_row():
    long = "word " * 30 + "end"
    table = f"|db|note|see|\n|-|-|-|\n|[Postgres](https://p.org)|{long}||\n|Redis|$7 (unverified)|docs|"
    assert discord.render(table) == [
        f"db: **[Postgres](<https://p.org>)**\n- note: {long}\n\n"
        "db: **Redis**\n- note: $7 (unverified)\n- see: docs"
    ]


def test_what_a_cell_holds_stays_text_under_the_table():
    row = "|@everyone `**x**`|`[x](https://evil.example)` (unverified)||"
    _, after = shown(f"|a|b|{'n' * 20}|\n|-|-|-|\n{row}")
    assert "evil" in after
    assert "@everyone" not in after and "**" not in after and "://" not in after
