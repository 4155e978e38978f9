"""A figure is backed by what the page says of the same thing, and a sum by inputs that bear on it."""

import pytest

from agents.seam import ToolOutput

URL, OTHER = "https://hostwell.example/pricing", "https://pingly.example/pricing"
TABLE = """| | Starter | Pro | Agency |
|---|---|---|---|
| Price per month | $12 | $35 | $110 |
| Sites | 3 | 10 | 40 |

Extra storage for Pro costs $2 per month."""
PROSE = "Der Verlauf reicht im Standardtarif 7 Tage zurück, im Tarif Enterprise 35 Tage."


@pytest.mark.parametrize(
    ("page", "text", "right", "wrong"),
    [
        (TABLE, "Pro is {} a month", "$35", "$110"),
        (TABLE, "Starter allows {} sites", "3", "40"),
        (PROSE, "Im Standardtarif reicht der Verlauf {} Tage zurück", "7", "35"),
        ("Cold builds are 35% faster and incremental builds 60%.", "Cold builds are {} faster", "35%", "60%"),
    ],
)
async def test_another_plans_figure_is_caught(thread, page, text, right, wrong):
    await thread.read(URL, page)
    await thread.passes(f"{text.format(right)} [1]({URL}).")
    await thread.fails(f"{text.format(wrong)} [1]({URL}).")


async def test_a_figure_in_a_links_label_must_stand_on_that_page(thread):
    await thread.read(URL, TABLE)
    await thread.read(OTHER, "Pro is $24.")
    await thread.told("Is Pro still $29?")
    thread.asked("Is Pro still $29?")
    await thread.passes(f"No, Pro is [$35 a month]({URL}) here and [$24]({OTHER}) there.")
    await thread.fails(f"Yes, Pro is [$29 a month]({URL}).")
    await thread.fails(f"Pro is [$24 a month]({URL}) here and [$35]({OTHER}) there.")


async def test_the_second_figure_of_a_sentence_shares_its_verb(thread):
    await thread.read(URL, "The mill made 1,200 tonnes in 2019 and 1,500 tonnes in 2020.")
    await thread.passes(f"It made 1,500 tonnes [that year]({URL}).")


async def test_a_column_takes_its_figures_from_the_page_that_heads_it(thread):
    await thread.read(URL, "Logs are kept for 30 days.", title="Hostwell")
    await thread.read(OTHER, "Logs are kept for 90 days.", title="Pingly")
    table = "| | Hostwell | Pingly |\n|---|---|---|\n| Logs | {} days | 90 days |"
    sources = f"\n\nSources: {URL}, {OTHER}"
    await thread.passes(table.format(30) + sources)
    await thread.fails(table.format(90) + sources)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("It lasted {} minutes, from 14:05 to 14:52.", "47", "74"),
        ("Of 318 failed orders 204 were retried, which leaves {}.", "114", "141"),
        ("The slowest of the 318 took {} s.", "9.1", "6.1"),
    ],
)
async def test_a_summary_may_work_its_figures_out(thread, text, right, wrong):
    await thread.told("Errors from 14:05 to 14:52. 318 orders failed, 204 were retried. Slowest: 9120 ms")
    await thread.passes(text.format(right))
    await thread.fails(text.format(wrong))


async def test_common_knowledge_is_left_alone(thread):
    await thread.told("301 or 302?")
    thread.asked("301 or 302?")
    await thread.passes("301 is permanent. Use 308 instead of 301 to keep the method.")
    await thread.ran("python gap.py", output="84.5")
    await thread.passes("The gap is 84.5 hours. This needs Python 3.11, and answers a bad date with a 422.")


async def test_each_suite_that_is_called_passed_must_have_passed(thread):
    await thread.turn.ledger.add(ToolOutput("ci", "unit: 240 passed\nsmoke: 11 passed, 1 failed"))
    await thread.passes("The 240 unit tests passed, but a smoke test failed.")
    await thread.fails("The 240 unit tests passed, and the smoke tests passed as well.")


async def test_a_linter_does_not_mend_failed_tests(thread):
    await thread.ran("pytest -q", 1, "1 failed")
    await thread.ran("ruff check tests", 0, "All checks passed!")
    _, answer = await thread.fails("All tests pass.")
    assert "`pytest -q` · exit 1" in answer.text
