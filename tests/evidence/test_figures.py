from datetime import UTC, date, datetime

import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import evidence
from agents.evidence.lookup.figures import figures
from agents.evidence.lookup.locales import LOCALES
from agents.seam import Source
from agents.standalone import standalone_turn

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
        "Costs fell 8%, as of commit 778d889 and job 81a825 LINK.",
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


async def test_a_long_table_is_added_up(thread):
    prices = [1000 + n**3 for n in range(70)]
    await thread.read(URL, "\n".join(f"Item: ${price}" for price in prices))
    thread.asked("What would 13 of each cost?")
    rows = "".join(f"| Item | ${price} | ${13 * price} |\n" for price in prices)
    table = f"| Name | One | 13 |\n|---|---|---|\n{rows}| Total | ${{}} | |\n\nSource: {URL}"
    assert await evidence.find_problems(table.format(sum(prices)), thread.turn, None) == []
    [fault] = await evidence.find_problems(table.format(sum(prices) + 90), thread.turn, None)
    assert f"works out as {sum(prices):,}" in fault


async def test_a_wrong_month_is_not_backed_by_the_pieces_of_the_date(thread):
    await thread.read(URL, "Team is $19. Prices change on 1 March 2027.")
    await thread.fails(f"Team kostet [19 $]({URL}). Die Preise ändern sich am [1. Mai 2027]({URL}).")


async def test_a_date_is_found_in_pieces_around_a_month_that_has_no_known_name(thread):
    await thread.read(URL, "وقع الحريق في 27 كانون الثاني 1967")
    await thread.passes(f"The fire was on January 27, 1967 [1]({URL}).")
    await thread.fails(f"The fire was on January 26, 1967 [1]({URL}).")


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


@pytest.mark.parametrize(
    ("page", "sentence", "right", "wrong"),
    [
        ("Die Firma hat 12.400 Mitarbeiter in der Stadt.", "The firm has {} staff", "12,400", "12.4"),
        ("The firm has 12,400 staff.", "Die Firma hat in der Stadt {} Mitarbeiter", "12.400", "12.500"),
        ("Das Paket ist mit der Hülle 1,250 kg schwer.", "The parcel weighs {} kg", "1.25", "1250"),
        ("La ville compte 120 000 habitants.", "The town has {} people", "120,000", "120"),
        ("Revenue was €3.5 billion.", "Der Umsatz lag bei {} Euro", "3,5 Milliarden", "3,5 Millionen"),
        ("Revenue was €3.5 billion.", "Der Umsatz lag bei {} Euro", "3,5 Mrd.", "3,5 Billionen"),
        ("It opens on March 5, 2026.", "Es öffnet am {}", "5. März 2026", "5. Mai 2026"),
        ("Abre el 5 de marzo de 2026.", "開業は{}です", "2026年3月5日", "2026年5月3日"),
        ("売上は35億円でした。", "Sales were {} yen", "3.5 billion", "35 billion"),
        ("人口は1億2400万人です。", "It has {} people", "124 million", "24 million"),
        ("The plague came in 1620 and 1621.", "The plague came in {}", "1620–21", "1620–22"),
        ("売上は12%増えました。", "売上は{}増えました", "12%", "87%"),
        ("Growth was 12.5%, and churn 5%.", "增长率{}", "12.5%", "13.5%"),
        ("売上は１２％増えました。", "Sales rose {}", "12%", "13%"),
        ("Компания открыла пять магазинов в этом году и не закрыла их.", "It opened {} shops", "5", "6"),
        ("Messages are kept for 72 hours.", "Messages are kept for {} days", "3", "4"),
        ("Sales rose [12%](https://a.example/2031/87) in May.", "Sales rose by {} percent", "12", "87"),
        ("It runs on the H100 card.", "It runs on the {} card", "H100", "H200"),
    ],
)
async def test_each_text_is_read_in_its_own_conventions(thread, page, sentence, right, wrong):
    await thread.read(URL, page)
    await thread.passes(f"{sentence.format(right)} [1]({URL}).")
    await thread.fails(f"{sentence.format(wrong)} [1]({URL}).")


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from(LOCALES), st.decimals(0, 10**9, places=2), st.dates(date(1900, 1, 1), date(2100, 1, 1))
)
def test_what_cldr_writes_is_read_back(locale, number, day):
    [figure] = figures(format_decimal(number, locale=locale), locale[:2])
    assert float(number) in figure.values
    if locale not in ("th_TH", "he_IL"):  # These put an era or a prefix inside the date.
        assert figures(format_date(day, "long", locale))[0].days == ((day.year, day.month, day.day),)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(
        st.sampled_from([*"0019.,  -–=×+/()%$|\n万m", "million", " May ", "two", "total", "v", f" {URL} "])
    )
)
async def test_no_run_of_signs_and_digits_breaks_the_check(parts):
    turn = standalone_turn("thread", "".join(parts[::2]))
    await turn.ledger.add(Source(URL, URL, "", "".join(reversed(parts)), 0))
    text = "".join(parts)
    problems = await evidence.find_problems(text, turn, None)
    assert bool(problems) == ("unverified" in (await evidence.render_checked(text, turn)).text)


PRICING = "Pro is $18 per host per month and Basic is $9. Support ends in November 2027."
TABLE = "| Plan | Per host | Total |\n|---|---|---|\n| Basic | $9 | $360 |\n| Pro | $18 | {} |"


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("Basic costs {} per host LINK.", "$9", "$40"),
        ("Support ends in {} LINK.", "November 2027", "March 2027"),
        ("It is {} cheaper: $529 against $630.", "16%", "18%"),
        ("It is {} cheaper: $529 against $630.", "16%", "19%"),
        ("Basic is {} cheaper: $9 against $18 LINK.", "50%", "40%"),
        ("40 hosts × $18 = {} LINK.", "$720", "$760"),
        ("40 hosts x $25/host x 12 months = **{}**", "$12,000", "$1,000"),
        ("($18 − $9) × 40 = {}", "$360", "$342"),
        ("For your hosts, Pro comes to {} a year LINK.", "$8,640", "$8,460"),
        ("Pro is $18 a host LINK. For 40 hosts that is {} a month.", "$720", "$680"),
        ("Pro is $18 a host LINK. If you have 40 hosts, that is {}.", "$720", "$760"),
        ("Basic is $9 and Pro $18 LINK. That makes Basic {} cheaper.", "50%", "85%"),
        ("Pro is $18 a host LINK, so it comes to {} a month, or $8,640 a year.", "$720", "$760"),
        (TABLE, "$720", "$740"),
        (TABLE, "$720", "$820"),
        (TABLE + "\n\nSource: LINK", "$720", "$740"),
        (
            "| Item | Cost |\n|---|---|\n| Desks | $310 |\n| Chairs | $145 |\n| **Total** | {} |",
            "$455",
            "$465",
        ),
    ],
)
async def test_prices_and_sums_are_worked_out_again(thread, text, right, wrong):
    await thread.told("What would 40 hosts cost?")
    await thread.read(URL, PRICING)
    text = text.replace("LINK", f"[1]({URL})")
    await thread.passes(text.format(right))
    faults, answer = await thread.fails(text.format(wrong))
    assert wrong in faults
    assert f"(unverified: {wrong} " in answer.text


@pytest.mark.parametrize(
    "text",
    [
        "Pro is $18 per host, so I estimate $950 a month with overage LINK.",
        "With overage that is an estimated $950 a month LINK.",
        "With overage it is $950 a month (my rough estimate) LINK.",
        "Pro is $18 and Basic $9 LINK.\n\nI'd set aside $1,950 for the move.",
        "| Plan | Per host | Estimated bill |\n|---|---|---|\n| Pro LINK | $18 | $950 |",
    ],
)
async def test_an_estimate_is_not_held_against_the_page(thread, text):
    await thread.read(URL, PRICING)
    text = text.replace("LINK", f"[1]({URL})")
    await thread.passes(text)
    if "$18" in text:
        await thread.fails(text.replace("$18", "$19"))


async def test_each_mark_sits_on_its_own_cell_and_never_inside_a_date(thread):
    await thread.read(URL, PRICING)
    _, answer = await thread.fails(f"| A | B | C |\n|---|---|---|\n| $19 | 5. Mai 2031 | [Pro]({URL}) |")
    assert "| $19 (unverified) | 5. Mai 2031 (unverified) |" in answer.text
    _, answer = await thread.fails(f"Laut [Preisliste]({URL}) endet es am 5. März 2031. Danach ist Schluss.")
    assert "am 5. März 2031 (unverified). Danach" in answer.text


async def test_a_figure_that_was_sent_back_is_still_marked_without_its_link(thread):
    await thread.read(URL, PRICING)
    await thread.passes("The firm has 450 staff.")
    await thread.fails(f"The firm has 450 staff, and support ends in November 2031 [1]({URL}).")
    await thread.fails("The firm has 450 staff.")
    await thread.fails("Support ends in Nov 2031.")
    await thread.fails("Support should run through 2031.")
    await thread.passes("Support ends in November 2027.")


async def test_a_summary_takes_its_figures_from_the_thread(thread):
    await thread.told("Ads came to $48,500, events to $31,000 and content to $12,800.")
    await thread.told("What did we spend?")
    await thread.passes("We spent $48,500 on ads, $31,000 on events and $12,800 on content: $92,300 in all.")
    await thread.fails("We spent $48,500 on ads, $31,000 on events and $12,300 on content.")


async def test_stray_numbers_in_the_thread_do_not_back_a_cited_share(thread):
    await thread.told("db1 is at 97 and db2 at 41, see image_2.png")
    await thread.read(URL, "Keep a database host below 80% CPU.")
    await thread.fails(f"[The guide]({URL}) says to stay below 95% CPU.")


@pytest.mark.parametrize(
    ("request_", "text", "right", "wrong"),
    [
        ("7 days of filming and 3 of editing?", "That comes to {} LINK.", "$15,115", "$15,151"),
        ("7 days of filming, plus 19% tax?", "That comes to {} LINK.", "$15,202.25", "$15,220.25"),
        ("And for 4,300 prints?", "That comes to {} LINK.", "$64.50", "$65.40"),
        ("What does a print cost?", "A print is {} LINK.", "$0.015 (1.5¢)", "$0.015 (4.1¢)"),
        ("How many films win?", "About {} of them win LINK.", "42%", "47%"),
        ("How long is the reel?", "It has {} frames LINK.", "6万亿", "6万"),
    ],
)
async def test_a_figure_with_no_working_is_searched_for(thread, request_, text, right, wrong):
    await thread.told(request_)
    prices = "Filming is $1,825 a day and editing $780 a day. A print is $0.015."
    await thread.read(URL, f"The reel has 6 trillion frames. {prices} Of 1,200 films, 504 win.")
    text = text.replace("LINK", f"[1]({URL})")
    await thread.passes(text.format(right))
    await thread.fails(text.format(wrong))


async def test_a_result_must_be_the_one_that_was_printed(thread):
    await thread.ran("python d.py", output="391.5 km, 3454 left", code={"d.py": "RADIUS = 6371"})
    await thread.passes("It is about 390 km, with a radius of 6,371 km. About $3,500 is left.")
    await thread.fails("It is about 465 km.")


async def test_a_mended_run_backs_its_own_count(thread):
    await thread.ran("pytest", 1, "1 failed, 11 passed")
    await thread.ran("pytest", 0, "12 passed")
    await thread.passes("12/12 tests passed.")
    await thread.passes("All 12 tests pass now.")


async def test_a_labelled_link_under_a_paragraph_covers_it_in_any_language(thread):
    await thread.read(URL, REPORT)
    await thread.passes(f"Lyon hat 340 Leute.\n\nMehr: {URL}")
    await thread.fails(f"Lyon hat 370 Leute.\n\nMehr: {URL}")
