"""How marks and corrections read in a post."""

import pytest

from agents import evidence

URL = "https://host.example/prices"
CORRECTION = "⚠️ **Correction from the automatic check: {}.**\n\n"


async def test_a_cell_with_several_figures_names_the_one_that_failed(thread):
    await thread.read(URL, "Pro costs $18 and has 250 GB.")
    _, answer = await thread.fails(f"| Plan | Offer |\n|---|---|\n| [Pro]({URL}) | $47 for 250 GB |")
    assert "| $47 for 250 GB (unverified: $47) |" in answer.text


@pytest.mark.parametrize(
    ("page", "text", "ending"),
    [
        ("プロプランは月額1,980円です。", "プロプランは[月額2,980円](URL)です。", "です(unverified)。"),
        ("每月69元，试用期为14天。", "专业版[每月89元](URL)，免费试用期为14天。", "14天(unverified: 89元)。"),
        ("Er kostet 19 €.", "Der Tarif ist mit [29 €](URL) für uns zu teuer.", "teuer (unverified)."),
    ],
)
async def test_a_mark_in_another_language_has_no_english_but_its_label(thread, page, text, ending):
    await thread.read(URL, page)
    _, answer = await thread.fails(text.replace("URL", URL))
    assert answer.said.endswith(ending)


async def test_the_faults_of_a_japanese_sentence_share_a_mark(thread):
    _, answer = await thread.fails("リマインドを設定しました、グラフを添付しました。")
    assert answer.text.count("unverified") == 1 and "; " in answer.text


@pytest.mark.parametrize(
    ("text", "reason", "marked"),
    [
        (
            "I've scheduled it for Monday. I'll ping you here.",
            "nothing was scheduled",
            "I've scheduled it for Monday (unverified). I'll ping you here (unverified).",
        ),
        ("I opened a pull request.", "no pull request was opened", "I opened a pull request (unverified)."),
    ],
)
async def test_a_deed_that_was_not_done_is_corrected_before_the_answer(thread, text, reason, marked):
    answer = await evidence.render_checked(text, thread.turn)
    assert answer.text == CORRECTION.format(reason) + marked
    assert "Correction" not in answer.said and reason in answer.said


async def test_an_answer_that_retells_a_mark_gets_no_correction(thread):
    text = "My last post had the mark (unverified: nothing was scheduled)."
    assert (await evidence.render_checked(text, thread.turn)).text == text
