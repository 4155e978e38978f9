import pytest

from bot.render.plain import literal
from bot.render.preview import opening

LONG = "word " * 100


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Short.", "Short."),
        (f"# Title\n\nFirst.\n\n## Next\n\n{LONG}", "# Title\n\nFirst."),
        (f"First.\r\n\r\n```\r\na\r\n\r\n{LONG}\r\n```", "First."),
        (f"- one\n- two\n- {LONG}", "- one\n- two"),
        (f"|a|\n|-|\n|1|\n|{LONG}|", "|a|\n|-|\n|1|"),
        (f"```py\na = 1\n{LONG}\n```", "```\na = 1\n```"),
        (f"# Title\n{LONG}", "# Title\nword word word word word word…"),
        (f"`https://x.y {LONG}`", "https\\://x.y word word word word word…"),
    ],
)
def test_the_opening_is_whole_blocks_or_else_a_clean_start(markdown, expected):
    assert opening(markdown, 40) == expected


def test_an_ordinary_name_is_left_alone():
    assert literal("Q3 sales_2026-v2.csv") == "Q3 sales_2026-v2.csv"
