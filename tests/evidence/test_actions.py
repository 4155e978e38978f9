import pytest

from agents import evidence
from agents.seam import Action, ToolOutput

CLAIMS = {
    "scheduled": [
        "I've scheduled that.",
        "Done, scheduled for Mondays.",
        "Your reminder is set.",
        "Done, reminder set for tomorrow at 9am.",
        "Weekly digest scheduled.",
        "I've gone ahead and scheduled that for you.",
        "I'll remind you on Friday.",
        "Ich habe eine Erinnerung für Freitag eingerichtet.",
        "C'est programmé pour lundi.",
        "毎週月曜にリマインドを設定しました。",
        "已为你设置每周一的提醒。",
    ],
    "remembered": [
        "I saved it to memory.",
        "Saved to memory.",
        "Got it, I'll remember that.",
        "Das habe ich mir gemerkt.",
        "Je l'ai mémorisé.",
        "覚えておきます。",
        "好的，已记住。",
    ],
    "rescheduled": ["I've moved that to Friday.", "Your reminder has been moved.", "J'ai déplacé le rappel."],
    "cancelled": [
        "I've cancelled that.",
        "I deleted the daily reminder.",
        "Reminder deleted.",
        "リマインドをキャンセルしました。",
    ],
    "proposed": [
        "I opened a pull request.",
        "I fixed it and opened a draft PR.",
        "Ich habe einen Pull Request erstellt.",
    ],
    "forgotten": ["I've removed that from my memory.", "I have forgotten it."],
}
ATTACHED = [
    "The chart is attached.",
    "I've attached the chart.",
    "See the attached chart.",
    "Here's the chart:",
    "Das Diagramm findest du im Anhang.",
    "Le graphique est en pièce jointe.",
    "グラフを添付しました。",
    "图表见附件。",
]


@pytest.mark.parametrize(("kind", "claim"), [(kind, claim) for kind in CLAIMS for claim in CLAIMS[kind]])
async def test_an_action_needs_its_call_in_this_turn(thread, kind, claim):
    alike = {"scheduled", "rescheduled"} if "scheduled" in kind else {kind}
    others = [Action("thread", other, "x") for other in CLAIMS if other not in alike]
    await thread.turn.ledger.add(Action("earlier", kind, "x"), ToolOutput("weather", "Rain."), *others)
    mark = "no pull request was opened" if kind == "proposed" else f"nothing was {kind}"
    assert mark in (await thread.fails(claim))[1].text
    assert not evidence.claims_nothing(claim)
    await thread.turn.ledger.add(Action("thread", kind, "x"))
    await thread.passes(claim)


async def test_an_earlier_turns_action_can_be_confirmed(thread):
    await thread.fails("Yes, I scheduled it.")
    await thread.turn.ledger.add(Action("earlier", "scheduled", "x"))
    await thread.passes("Yes, I scheduled it.")


async def test_an_operators_own_tool_may_have_done_it(thread):
    await thread.turn.ledger.add(ToolOutput("create_event", '{"id": 7}'))
    await thread.passes("I've scheduled that.")


@pytest.mark.parametrize("claim", ATTACHED)
async def test_an_attachment_needs_its_file(thread, claim):
    await thread.wrote("chart.png", "not in out/")
    await thread.wrote("out/rows.csv", "no chart")
    await thread.fails(claim)
    await thread.wrote("out/chart.png", "a chart")
    await thread.passes(claim)


async def test_a_file_that_is_named_must_be_the_one_attached(thread):
    await thread.wrote("out/rows.csv", "1")
    await thread.passes("I've attached `rows.csv`.")
    await thread.fails("I've attached `totals.xlsx`.")


@pytest.mark.parametrize(
    "text",
    [
        "Shall I schedule that?",
        "I haven't scheduled anything.",
        "If you like, I'll remind you on Friday.",
        "The release is scheduled for May.",
        "Scheduled jobs run in UTC.",
        "It's set in the config file.",
        "I added a schedule column, and I added an index to reduce memory use.",
        "See the attached log that you sent.",
        "Redis keeps the data stored in memory.",
        "The volume is attached to the instance.",
        "The attached file has no header.",
        "No chart is attached.",
        "I moved it to utils.py, and I removed the schedule column.",
        "Shall I open a pull request?",
        "Ana reviewed the diff and opened a pull request.",
        "Ich habe keine Erinnerung eingerichtet.",
        "リマインドを設定しますか？",
        "我还没有设置提醒。",
    ],
)
async def test_an_offer_a_denial_or_a_fact_is_no_claim(thread, text):
    await thread.passes(text)


async def test_a_listed_reminder_may_be_called_set(thread):
    await thread.turn.ledger.add(Action("thread", "listed", "2 schedules"))
    await thread.passes("Your reminder is set for Friday.")


@pytest.mark.parametrize(
    ("claim", "right", "wrong"),
    [
        ("I'll remind you on {} at 6:30 pm.", "Saturday", "Sunday"),
        ("I'll remind you on Saturday at {}.", "18:30", "16:30"),
        ("I've scheduled it for {}.", "14 March", "15 March"),
        ("Ich habe die Erinnerung für {} eingerichtet.", "Samstag", "Dienstag"),
        ("{}のリマインドを設定しました。", "土曜日", "金曜日"),
    ],
)
async def test_a_reminder_is_for_the_time_on_record(thread, claim, right, wrong):
    text = "Call Bob (once, on Saturday 14 March 2043 at 18:30, Asia/Tokyo time)"
    await thread.turn.ledger.add(Action("thread", "scheduled", text))
    await thread.passes(claim.format(right))
    await thread.fails(claim.format(wrong))


async def test_the_faults_of_one_sentence_share_a_mark(thread):
    _, answer = await thread.fails("I've cancelled that, and I opened a pull request.")
    assert answer.text.endswith("(unverified: nothing was cancelled; no pull request was opened).")


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("All set! You'll get the digest every Monday at 9:00.", 1),
        ("Done, you'll get a ping tomorrow.", 1),
        ("I've scheduled it for Monday at 9:00. I'll ping you here.", 2),
        ("Reminder set. I'll let you know when it's time. If you like, I'll ping Bob too.", 2),
    ],
)
async def test_a_promise_falls_with_its_schedule(thread, text, marks):
    assert (await thread.fails(text))[1].text.count("nothing was scheduled") == marks
    await thread.turn.ledger.add(Action("thread", "scheduled", "every Monday at 9:00"))
    await thread.passes(text)


@pytest.mark.parametrize(
    "text",
    [
        "Open Settings and turn on Digest. Done! You'll get the digest every Monday at 9:00.",
        "Done. You'll get a warning if the list is empty.",
        "With a reminder set for the morning, you won't forget.",
        "Here's the chart:\n\n| Team | Size |\n|---|---|\n| Ops | small |",
        "Here's the diagram:\n\n```mermaid\ngraph TD; A-->B\n```",
        "Here's the chart:\n\nOps ███\nDev █████",
        "Here's the plot: a whale is hunted. Here's the spreadsheet formula.",
        "The attached file didn't come through.",
        "I read the file you attached.",
        "You said: I saw it too\n[attached: /workspace/in/df.txt]",
        "`in/df.txt` is attached.",
    ],
)
async def test_a_how_to_a_chart_in_the_answer_or_an_upload_is_no_claim(thread, text):
    await thread.passes(text)


async def test_the_attached_file_may_be_the_persons_own(thread):
    await thread.wrote("in/notes.txt", "no spreadsheet")
    await thread.fails("See the attached spreadsheet for the details.")
    await thread.wrote("in/budget.xlsx", "theirs")
    await thread.passes("See the attached spreadsheet for the details.")
    await thread.fails("See the attached chart.")
    await thread.fails("I've attached the spreadsheet.")
    await thread.fails("The cleaned copy of in/budget.xlsx is attached.")


async def test_a_tool_that_reruns_a_job_backs_that_deed(thread):
    await thread.fails("I've re-queued both jobs.")
    await thread.turn.ledger.add(ToolOutput("ci_rerun", "pipeline 20931: 2 jobs re-queued"))
    await thread.passes("I've re-queued both jobs.")


@pytest.mark.parametrize(
    "claim", ["They are listed in the attached stale.csv.", "记录另存在附件 `stale.csv` 中。"]
)
async def test_an_attachment_that_is_named_in_passing_must_exist(thread, claim):
    await thread.fails(claim)
    await thread.wrote("out/stale.csv", "id")
    await thread.passes(claim)


async def test_a_cited_page_is_not_contradicted_by_the_trouble_in_the_request(thread):
    url = "https://printer.example/help"
    await thread.told("The printer is skipping labels.")
    await thread.read(url, "It feeds a few labels, and the light turns green.")
    await thread.passes(f"It feeds a few labels and the light turns green [1]({url}).")


async def test_the_figures_of_listed_schedules_are_left_alone(thread):
    text = "- Back up the 3 servers at 20:00 on Sundays.\n- Renew the licence on 14 March 2043 at 09:30."
    await thread.turn.ledger.add(Action("thread", "listed", "your schedules (2)"))
    await thread.passes(text)
