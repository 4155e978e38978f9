"""How the evidence check treats answers that cite a repository's lines."""

import pytest

from agents import evidence
from agents.context import Job, working_on
from agents.evidence.urls import url_key
from agents.seam import Source
from agents.standalone import standalone_turn

FILE = f"https://github.com/acme/shop/blob/{'c0ffee12' * 5}/src/prices.py"
CODE = "def total(prices):\n    return round(sum(prices) * 1.19, 2)"


async def checked(text):
    turn = standalone_turn("thread", "Where are prices rounded?")
    await turn.ledger.add(
        Source(url_key(FILE), f"{FILE}#L140-L141", "src/prices.py", CODE, 0),
        Source(url_key(FILE), f"{FILE}#L7", "src/prices.py", "import decimal", 0),
    )
    with working_on(turn, Job("lead", "coder", lead=True)):
        return (await evidence.render_checked(text, turn, receipts=True)).text


@pytest.mark.parametrize(
    "answer",
    [
        "It rounds in [prices.py, lines 140-141]({}#L140-L141).",
        "Line 141 multiplies by 1.19 ([source]({}#L141)).",
        "See [src/prices.py:140–141]({0}#L140-L141) and [L7]({0}#L7).",
        "On lines 140 and 141 of {} it is rounded.",
        "[prices.py]({}#L141) の141行目で丸めています。",
        f"[Here]({{}}#L140-L141):\n\n```python\n{CODE}\n```",
    ],
)
async def test_lines_that_were_read_pass(answer):
    text = await checked(answer.format(FILE))

    assert "unverified" not in text
    assert "not run" not in text
    assert text.endswith(f"({FILE})")


@pytest.mark.parametrize(
    "answer",
    [
        "It rounds [here]({}#L900).",
        "It rounds [here]({}#L140-L160).",
        "It rounds [here]({}c#L140).",
        "Line 141 multiplies by 1.07 ([source]({}#L141)).",
    ],
)
async def test_other_lines_files_and_figures_are_marked(answer):
    assert "unverified" in await checked(answer.format(FILE))
