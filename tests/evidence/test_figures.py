from datetime import UTC, datetime

import pytest

URL = "https://news.example/story"
REPORT = """Annual report

Revenue grew 12% over the year. Costs fell 8%.
The Lyon plant opened in 1987 and employs 340 people.
Staff liked the canteen.
The Oslo office opened in 2004 and employs 55 people.
The director said: “We don’t expect to raise prices, whatever happens, before the spring.”"""


@pytest.mark.parametrize(
    ("page", "honest", "altered"),
    [
        ("1200", "1,200", "1,300"),
        ("3,500,000", "3.5 million", "3.5 billion"),
        ("$3.5bn", "3,500 million dollars", "€3.5 billion"),
        ("five", "5", "6"),
        ("5", "five", "seven"),
        ("two hundred and forty-one", "241", "240"),
        ("1,234", "about 1,200", "about 1,300"),
        ("3,468,211", "3.5 million", "3.4 million"),
        ("3,468,211", "more than 3.4 million", "more than 3.5 million"),
        ("24", "about 20", "20"),
        ("41.7 percent", "42%", "41%"),
        ("0.50", ".5", "5"),
        ("12,5 %", "12.5%", "125%"),
        ("from 3 million to 5 million", "3–5 million", "3–6 million"),
        ("5-4, after 1 hour,", "5–4", "1–4"),
        ("2019-20", "2019 to 2020", "2019 to 2021"),
        ("the twenty-first", "the 21st", "the 22nd"),
        ("1987", "the 1980s", "1990"),
        ("2024-03-05", "March 5, 2024", "May 3, 2024"),
        ("5th of March 2024", "Mar. 5, 2024", "March 5, 2023"),
        ("03/25/2024", "25 March 2024", "26 March 2024"),
        ("5 March 2024", "March 2024", "5 April 2024"),
        ("v1.3.6", "1.3.6", "1.3.7"),
        ("1.3.6", "version 1.3", "1.3.60"),
        ("Python 3.12", "Python 3.12", "Python 3.1"),
        ("10km", "10 km", "11km"),
    ],
)
async def test_another_spelling_is_the_same_figure_and_another_value_is_not(thread, page, honest, altered):
    await thread.read(URL, f"The survey gave {page} as its answer.")
    await thread.passes(f"The survey gave {honest} [1]({URL}).")
    await thread.fails(f"The survey gave {altered} [1]({URL}).")


@pytest.mark.parametrize(
    ("sentence", "right", "elsewhere"),
    [
        ("Revenue grew {}", "12%", "8%"),
        ("The Lyon plant opened in {}", "1987", "2004"),
        ("The Oslo office employs {} people", "55", "340"),
    ],
)
async def test_a_figure_from_another_passage_does_not_back_the_sentence(thread, sentence, right, elsewhere):
    await thread.read(URL, REPORT)
    answer = await thread.passes(f"{sentence.format(right)} [1]({URL}).")
    assert right in answer.passages
    faults, answer = await thread.fails(f"{sentence.format(elsewhere)} [1]({URL}).")
    assert right in faults
    assert f"(unverified: {elsewhere} not found in the cited source)." in answer.text


@pytest.mark.parametrize(
    "text",
    [
        'She said "we don\'t expect to raise prices" LINK.',
        "She said “We don’t expect to raise prices … before the spring.” LINK",
        "> We don't expect to raise prices LINK",
        'It is a "turnaround", says "The Yearly Review" LINK.',
        "7. Costs fell 8% LINK\n8. Revenue grew LINK",
        "**9.** Costs fell LINK",
        "Costs fell for two reasons: (1) fuel and (2) rent LINK.",
        "Set `retries=99` as the H100 guide says LINK.",
        "Lyon employs 340 people and Oslo 55, since 1987 and 2004 LINK.",
        f"As of {datetime.now(UTC):%B %d, %Y}, costs are down 8% LINK.",
        "Costs fell LINK. My own guess for next year is 77%.",
    ],
)
async def test_what_is_true_or_is_no_claim_raises_no_alarm(thread, text):
    await thread.read(URL, REPORT)
    await thread.passes(text.replace("LINK", f"[1]({URL})"))


@pytest.mark.parametrize(
    "text",
    [
        'She said "we expect to raise prices" LINK.',
        "She said 'we will never raise prices' LINK.",
        "She said “Prices are fine. Nothing will change.” LINK",
        "> We expect to cut prices LINK",
    ],
)
async def test_a_misquotation_is_a_fault(thread, text):
    await thread.read(URL, REPORT)
    faults, _ = await thread.fails(text.replace("LINK", f"[1]({URL})"))
    assert "quotation" in faults


async def test_figures_from_the_person_or_the_sandbox_are_backed(thread):
    await thread.read(URL, REPORT)
    text = f"Your 900 staff are 2.65 times as many as Lyon's [1]({URL})."
    await thread.fails(text)
    await thread.told("We have 900 staff.")
    await thread.ran("python ratio.py", output="2.6470588")
    await thread.passes(text)


async def test_a_search_result_and_its_page_both_count(thread):
    await thread.read(URL, "The firm has 17 shops.")
    await thread.read(URL, REPORT)
    await thread.passes(f"The firm has 17 shops and its costs fell 8% [1]({URL}).")


async def test_one_wrong_figure_is_found_in_a_long_answer_on_a_long_page(thread):
    lines = [f"Station s{n}x measured {n * 7 + 10001} litres of rain in the wet season." for n in range(3200)]
    await thread.read(URL, "\n".join(lines))
    answer = "\n\n".join(f"{line} [1]({URL})" for line in lines[::32]).replace("10225", "10226")
    faults, posted = await thread.fails(answer)
    assert "10226" in faults
    assert posted.text.count("unverified") == 1


@pytest.mark.parametrize(
    ("sentence", "right", "wrong"),
    [
        ("The council chose the site on {}", "December 19, 2018", "December 18, 2018"),
        ("Building begins in {}", "June 2019", "June 2021"),
    ],
)
async def test_a_weekday_or_a_bare_month_is_read_from_the_dateline(thread, sentence, right, wrong):
    await thread.read(
        URL, "December 20, 2018\nThe council chose the site on Wednesday. Building begins in June."
    )
    await thread.passes(f"{sentence.format(right)} [1]({URL}).")
    await thread.fails(f"{sentence.format(wrong)} [1]({URL}).")


@pytest.mark.parametrize(
    "pointer", ["See [more](https://invented.example/).", f"Source: {URL}", f"[1]({URL})"]
)
async def test_a_mark_stands_by_its_figure_once_whatever_points_back_at_it(thread, pointer):
    await thread.read(URL, REPORT)

    _, answer = await thread.fails(f"The Lyon plant employs [900 people]({URL}). {pointer}")

    assert answer.text.count("900 not found") == 1
    assert "900 not found" in answer.text.partition("See")[0]


@pytest.mark.parametrize(
    "text",
    [
        f"The Lyon plant employs 340 people.\n\n- Run a 2-week pilot on 10% of orders.\n\nSources:\n- {URL}",
        f'If you want a "set and forget" site, take [the Lyon plant]({URL}).',
        f"Unlike Plant 16, [the Lyon plant]({URL}) employs 340 people.",
        f"Both of the two sites are in [the report]({URL}).",
    ],
)
async def test_advice_and_asides_are_no_claims(thread, text):
    await thread.read(URL, REPORT)

    await thread.passes(text)


async def test_a_short_quotation_is_checked_when_someone_is_said_to_have_said_it(thread):
    await thread.read(URL, REPORT)

    await thread.fails(f'The director called prices "far too low" [today]({URL}).')
