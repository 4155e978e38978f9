"""Words that were never said, in the ways that report them and in those that only put them forward."""

import pytest

URL = "https://docs.example/release"
THREADS = {
    "en": ("The release moves to Friday as the payment tests are flaky.", "we will never ship on time"),
    "de": (
        "Das Release ist auf Freitag verschoben, da die Tests wackeln.",
        "wir werden nie pünktlich fertig",
    ),
    "fr": ("La sortie est reportée à vendredi, les tests sont instables.", "nous ne finirons jamais à temps"),
    "ja": ("決済テストが不安定なため、リリースは金曜に延期します。", "期日には絶対に間に合わない"),
    "zh": ("支付测试不稳定，发布推迟到周五。", "我们永远无法按时上线"),
}
REPORTED = {
    "en": [
        'Ada said "{}".',
        '"{}," Ada wrote.',
        'Ada: "{}"',
        'She objects because "{}".',
        'Ada says we should accept that "{}".',
        "Bo didn't agree, but said “{}”.",
        'The payment tests for the Friday release are "beyond repair".',
        "As Ada put it:\n> {}",
        'Ada is "not convinced", and calls it "pure luck".',
    ],
    "de": [
        "Ada meint: „{}“.",
        "„{}“, so Ada.",
        "Ada: „Die Tests sind eine Katastrophe.“",
        "Laut Ada gilt »{}«.",
        'Ada sagte „{}".',
    ],
    "fr": ["Selon Ada, « {} ».", "Ada précise : « {} »", "Pour Ada, « {} »."],
    "ja": ["田中さんは「{}」と話しています。", "「{}」との声がありました。", "田中さんの見解は「{}」です。"],
    "zh": ["王总强调“{}”。", "她的原话是“{}”。", "王总：“{}”"],
}
PUT_FORWARD = {
    "en": [
        'You could tell the client "{}".',
        'If they ask, reply "{}".',
        'Nobody said "{}".',
        'Ada did not say "{}".',
        'Avoid wording such as "{}".',
        '"{}" would sound too harsh.',
        'There is no mention of "{}".',
        'Did Ada mean "{}"?',
        'It is the usual "{}" mood.',
        'Ada said so, and the "quick fix" is off.',
        'Search the channel for "{}".',
        'The screenshot says "{}".',
        'Suggested replies:\n- "{}"',
        "A note for the client:\n> {}",
    ],
    "de": ["Du könntest „{}“ schreiben.", "Schreib einfach „{}“.", "Niemand sagte „{}“.", "Ein „{}“-Gefühl."],
    "fr": ["Tu pourrais répondre « {} ».", "Par exemple : « {} ».", "Ada n'a pas dit « {} »."],
    "ja": [
        "「{}」と伝えてください。",
        "例えば「{}」と書けます。",
        "「{}」と言われた場合は相談を。",
        "「{}」とは言っていません。",
        "要点は「品質と納期のバランス」です。",
    ],
    "zh": ["可以回复“{}”。", "如果客户说“{}”，再解释。", "她没有说“{}”。", "这是“{}”的心态。"],
}


def cases(frames):
    return [(language, frame) for language, each in frames.items() for frame in each]


async def summary(thread, language, frame):
    said, invented = THREADS[language]
    await thread.told(said)
    return f"{said}\n\n{frame.format(invented)}"


@pytest.mark.parametrize(("language", "frame"), cases(REPORTED))
async def test_a_summary_cannot_report_words_that_nobody_said(thread, language, frame):
    faults, _ = await thread.fails(await summary(thread, language, frame))
    assert "the quotation" in faults


@pytest.mark.parametrize(("language", "frame"), cases(PUT_FORWARD))
async def test_words_that_are_only_put_forward_quote_nobody(thread, language, frame):
    await thread.passes(await summary(thread, language, frame))


async def test_a_saying_is_not_looked_for_in_a_thread_about_something_else(thread):
    await thread.told(THREADS["en"][0])
    await thread.passes('Knuth wrote that "premature optimization is the root of all evil".')


async def test_wording_that_was_asked_for_is_the_authors_own(thread):
    thread.asked("Draft a line for the status page.")
    await thread.passes(await summary(thread, "en", 'Here it is: "{}".'))
    await thread.fails(await summary(thread, "en", 'Ada said "{}".'))


async def test_a_translation_passes_but_not_a_misquotation_in_the_pages_language(thread):
    await thread.read(URL, "The data of our customers is stored in the EU, and it is not sold to anyone.")
    frame = f"Auf der [Seite]({URL}) steht, dass das für die Daten von uns gilt: „{{}}“"
    await thread.passes(frame.format("Die Daten werden nicht an andere verkauft"))
    await thread.fails(frame.format("The data is deleted at the end of the year"))


@pytest.mark.parametrize("text", ['They say ["{}"]({}).', "Es heißt: [„{}“]({})", 'It is [fine, "{}"]({}).'])
async def test_a_quotation_in_a_links_label_is_checked(thread, text):
    await thread.read(URL, "There was an outage. No accepted orders were lost.")
    await thread.passes(text.format("No accepted orders were lost", URL))
    await thread.fails(text.format("No customer data was ever affected", URL))


async def test_a_link_in_quotation_marks_may_name_its_page_freely(thread):
    await thread.read(URL, "There was an outage. No accepted orders were lost.")
    await thread.passes(f'They say so in "[the report on the outage]({URL})".')
