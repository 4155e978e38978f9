import pytest

from agents.context import Job, working_on
from agents.tools.calculate import calculate, evaluate

URL = "https://vendor.example/pricing"


async def calculated(thread, expression):
    await thread.told("We have 40 hosts.")
    await thread.read(URL, "Pro is $18 per host per month, less 15% on a yearly plan. Support ends in 2027.")
    with working_on(thread.turn, Job("job", "researcher")):
        return await calculate.ainvoke({"expression": expression})


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("40 × $18", 720),
        ("2^10 - 24", 1000),
        (" round((630 - 529)\n/ 630 * 100, 1)", 16),
        ("max(1, sqrt(9))", 3),
    ],
)
def test_arithmetic_is_read_as_models_write_it(expression, value):
    assert evaluate(expression)[0] == value


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("", "not arithmetic"),
        ("1,200 * 3", "not arithmetic"),
        ("'a' * 9", "not arithmetic"),
        ("(1).real", "not arithmetic"),
        ("open(1)", "not arithmetic"),
        ("hosts * 2", "not arithmetic"),
        ("1 << 9999", "not arithmetic"),
        ("1 / 0", "division by zero"),
        ("9 ** 9 ** 9", "no value"),
        ("1e308 * 10", "too large"),
        ("sqrt(-1)", "no value"),
        ("1 + " * 200 + "1", "500 characters"),
    ],
)
def test_what_is_not_bounded_arithmetic_is_refused_with_its_cause(expression, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(expression)


async def test_a_result_from_known_numbers_is_backed_and_can_be_built_on(thread):
    text = f"With the discount you pay $7,344 [1]({URL})."
    assert await calculated(thread, "40 * 18 * 0.85") == "612"
    assert await calculated(thread, "612 * 12") == "7344"
    await thread.passes(text)


@pytest.mark.parametrize(
    "expression", ["2031", "2030 + 1", "40 * 1", "40 * 18 / 18", "-(-40)", "77 * 40", "4 * 10"]
)
async def test_an_invented_figure_does_not_become_backed(thread, expression):
    assert "backed" in await calculated(thread, expression)
    assert await thread.turn.ledger.outputs() == []


@pytest.mark.parametrize(
    ("given", "expression"),
    [
        ("From 14:08 to 15:42", "(15 * 60 + 42) - (14 * 60 + 8)"),
        ("From 7:30 to 12:45", "12.75 - 7.5"),
        ("A box of 50 cm by 40 cm", "0.5 * 0.4"),
        ("400 g at 2.90 a kilo", "0.4 * 2.9"),
        ("本体385万円、設置42万円", "385 + 42"),
        ("14.5 inches", "14.5 * 25.4"),
    ],
)
async def test_a_known_figure_may_enter_in_another_unit(thread, given, expression):
    await thread.told(given)
    assert "backed" not in await calculated(thread, expression)
