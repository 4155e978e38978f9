"""Results whose working is shown, or that `calculate` gave."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import evidence
from agents.seam import ToolOutput
from agents.standalone import standalone_turn

URL = "https://shop.example/prices"


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("Fuel: £784 × 8.5% = {}", "£66.64", "£68.64"),
        ("Attendance was 256 / 640 = {}.", "40%", "45%"),
        ("予備は 480 − 260 − 150 = {}。", "70万円", "80万円"),
        ("出入库：120 托 ×（12 + 15）元 = {}", "3,240 元", "1,455 元"),
        ("年間：216,000円（8本まで）+ 2 × 18,000円 = {}", "252,000円", "254,000円"),
        ("It took 45 minutes (13:35–14:20) + 75 minutes (16:50–18:05) = {} minutes.", "120", "130"),
        ("Seats: 40 × (265 € + 70 €) = {}", "13 400 €", "10 670 €"),
        ("530 guests ÷ 48 seats = {} coaches", "12", "14"),
        ("Die Fläche ist 4,2 m × 3,5 m = {} m², mit der Nische.", "14,7", "15,7"),
        ("It grows to $8,000 × (1 + 4.5%)⁶ = {}.", "$10,418", "$10,160"),
        ("12,000 × 0.97^12 = {}", "8,326", "8,236"),
        ("6.4% − 4.9% = {} percentage points", "1.5", "2.5"),
    ],
)
async def test_a_working_is_read_as_people_write_it(thread, text, right, wrong):
    await thread.told(text.partition("=")[0])
    await thread.passes(text.format(right))
    faults, _ = await thread.fails(text.format(wrong))
    assert "works out as" in faults


@pytest.mark.parametrize(
    "text",
    [
        "$100 + 19% = $119",
        "2% + $35 = $899",
        "8 × H100 = $24 an hour",
        "A pallet is 1,200 × 800 mm.",
        "30–45 users × $14 = $420–$630",
        "500 MB ÷ 100 Mbps = 40 s",
    ],
)
async def test_a_working_that_cannot_be_read_is_not_called_wrong(thread, text):
    await thread.told(text)
    await thread.passes(text)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("**{} €** au total : (58 000 € + 52 000 €) × 18 %.", "19 800", "18 900"),
        ("It is **${}**: $386.40 flight + $438 hotel (2 × $219) + $64 dinner.", "888.40", "868.40"),
    ],
)
async def test_a_result_may_come_before_its_working(thread, text, right, wrong):
    await thread.told("58 000 € et 52 000 €, à 18 %. Flight $386.40, two nights at $219, dinner $64.")
    await thread.passes(text.format(right))
    await thread.fails(text.format(wrong))


@pytest.mark.parametrize(
    ("result", "text", "right", "wrong"),
    [
        ("7344", "You pay {} a year LINK.", "$7,344", "$7,434"),
        ("7344", "My estimate is {} a year LINK.", "$7,344", "$8,344"),
        ("0.3871", "The bill falls by about {} LINK.", "39%", "49%"),
        ("3372.6", "That is {} a year LINK.", "3.4 MWh", "4.3 MWh"),
        ("1.56", "That is {} tokens LINK.", "1.56 billion", "1.86 billion"),
    ],
)
async def test_an_answer_gives_what_was_calculated(thread, result, text, right, wrong):
    await thread.read(URL, "Pro is $18 per host per month.")
    await thread.turn.ledger.add(ToolOutput("calculate", result))
    text = text.replace("LINK", f"[1]({URL})")
    await thread.passes(text.format(right))
    await thread.fails(text.format(wrong))


@pytest.mark.parametrize(
    ("working", "right", "wrong"),
    [
        ("$90/h × 40 min", "$60", "$70"),
        ("$14/month × 2 years", "$336", "$363"),
        ("2.4 kW × 45 min", "1.8 kWh", "1.3 kWh"),
        ("120 cm × 80 cm", "0.96 m²", "0.69 m²"),
        ("80 km/h × 45 min", "60 km", "70 km"),
        ("2 m + 35 cm", "2.35 m", "2.53 m"),
    ],
)
async def test_a_working_converts_its_units(thread, working, right, wrong):
    await thread.read(URL, working)
    await thread.passes(f"{working} = {right} [1]({URL})")
    await thread.fails(f"{working} = {wrong} [1]({URL})")


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        (f"14 × [€749.10]({URL}) = €10,846.40", "€10,846.40 works out as 10,487.40"),
        ("1 h 25 + 3 h 50 = 5 h 45", "5 h 45 works out as 315 minutes"),
    ],
)
async def test_a_mark_gives_the_true_result(thread, text, mark):
    await thread.read(URL, "It is €749.10.")
    await thread.told("14 of them, in 1 h 25 and 3 h 50")
    _, answer = await thread.fails(text)
    assert f"(unverified: {mark})" in answer.text


async def test_units_may_hide_a_factor_from_a_working_that_was_calculated(thread):
    await thread.told("1.8 TB at 500 Mbps?")
    await thread.turn.ledger.add(ToolOutput("calculate", "28800"))
    await thread.passes("1.8 TB × 8 bits ÷ 500 Mbps = 28,800 seconds.")


async def test_an_operators_own_calculate_may_return_words(thread):
    await thread.turn.ledger.add(ToolOutput("calculate", "The total is 412 parts"))
    await thread.passes("The total is 412 parts.")


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(13, 999), st.integers(13, 999), st.integers(13, 999), st.sampled_from(["()", "（）"]))
async def test_any_sum_in_brackets_is_worked_out(a, b, c, brackets):
    working = f"{a} × {brackets[0]}${b} + ${c}{brackets[1]}"
    turn = standalone_turn("thread", working)
    assert await evidence.find_problems(f"{working} = ${a * (b + c):,}", turn, None) == []
    [fault] = await evidence.find_problems(f"{working} = ${a * b + c:,}", turn, None)
    assert f"works out as {a * (b + c):,}" in fault
