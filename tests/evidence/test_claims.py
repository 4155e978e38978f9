"""Ways to claim a deed, each beside wording that is nearly the same and claims nothing."""

import pytest

from agents import evidence
from agents.evidence.claims import find_claims
from agents.evidence.text.markdown import parse
from agents.evidence.text.references import references
from agents.evidence.text.sentences import sentences
from agents.seam import Action, ToolOutput

CODER = evidence.Author(tools={"execute"}, programs={"python"})
CLAIMS = {
    "ran": "I dry-ran it.|It printed 3 when I ran it.|Das habe ich nachgestellt.|Je viens de tester la commande."
    "|手元で試しました。|我在本地跑通了。",
    "scheduled": "If it helps, I've set a reminder.|Eine Erinnerung habe ich angelegt.|Je t'ai mis un rappel."
    "|リマインダーは設定済みです。|不过提醒已设好。",
    "attached": "Slides attached.|Die Liste liegt im Anhang.|Je te joins la liste.|一覧を添付しております。",
    "sent": "I've emailed Bo.|I put it on your calendar.|Ich habe Bo eingeladen.|Je lui ai envoyé le devis."
    "|カレンダーに入れておきました。|我已通知小王。",
    "done": "I've archived it.|I've snapshotted them all for you.|Ich habe dich umgetauft.|J'ai clôturé l'affaire."
    "|法務に催促しておきました。|我已经催了法务。",
    "saved": "I filed a ticket.|Ich habe es im Wiki ergänzt.|Je l'ai ajouté dans le CRM.|我已录入系统。",
}
NO_CLAIMS = """I've added VAT to the total.|I added a reminder model and a calendar widget.|I ran into a limit.
I tried to open the page.|I scanned the thread.|Set a reminder for Friday.|Run the tests.|Saved: $300 a year.
Ana emailed Bo and booked the room.|Send the form with the receipt attached.|There are no strings attached.
Check that the disk is attached.|A policy is attached for each role.|My test would be a small pilot.
Sent to the printer, it looks fine.|Scheduled for May, the release adds SSO.|Updated the wiki (Ana).
Ich erinnere mich daran.|Das hängt vom Tarif ab.|Ich habe die Quellen geprüft.|Ich habe mich informiert.
J'ai essayé de lire la page.|Je lance les tests demain.|Pense à créer un rappel.|Pour rappel, j'ai ajouté la TVA.
田中さんがリマインダーを設定しました。|住民票を添付します。|通知機能を追加しました。|資料は送付済みです。
我建议先跑一遍测试。|我看了运行日志。|我整理了测试结果。|小王已发送邮件。|该服务已运行三年。|我查了系统设置。
我看了通知。|系统已更新到新版本。|> I've attached the invoice.""".replace("\n", "|").split("|")


@pytest.mark.parametrize(("kind", "text"), [(k, text) for k in CLAIMS for text in CLAIMS[k].split("|")])
def test_a_finished_deed_is_a_claim(kind, text):
    document = parse(text)
    assert kind in [claim.kind for claim in find_claims(document, sentences(document, references(document)))]


@pytest.mark.parametrize("text", [*NO_CLAIMS, "A draft:\n\nHi Bo,\n\nI've sent the invoice."])
async def test_advice_a_draft_or_anothers_deed_needs_no_record(thread, text):
    assert await evidence.find_problems(text, thread.turn, None) == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("I'll remind you on Friday about Monday's 3 pm call.", "I'll remind you every Friday."),
        ("It goes out at 09:00.", "It goes out at 09:00, and again the day after."),
        ("I'll remind you here.", "I'll remind you by email."),
        ("I've scheduled it. I'll remind you on Friday.", "I've scheduled it. I also set a reminder for Bo."),
        ("I'll remind you, and can add a second one.", "I've set a second reminder."),
    ],
)
async def test_one_call_backs_one_reminder_as_it_was_set(thread, right, wrong):
    await thread.told("The call is on Monday at 3 pm.")
    record = "Call Bo (once, on Friday 13 March 2043 at 09:00, UTC time)"
    await thread.turn.ledger.add(
        Action("thread", "scheduled", record), ToolOutput("list_assets", "3 laptops")
    )
    await thread.passes(right)
    await thread.fails(wrong)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("I ran it on a sample, not on production.", "I ran it on the production data."),
        ("I also ran it on 7.", "I also ran a sensitivity analysis."),
        ("I also tidied the names.", "I also flashed a board and it boots."),
        ("A load test is recommended.", "A load test showed no slowdown."),
        ("I ran your example.", "I ran your payroll export."),
        ("Errors are sent to stderr.", "The list has been uploaded to the portal."),
        ("I ran it once.", "I reran it with the fix."),
        ("The test passes.", "Your existing tests pass."),
        ("スクリプトを実行しました。", "負荷テストを実行しました。"),
    ],
)
async def test_one_run_backs_no_other(thread, right, wrong):
    await thread.ran("python odd.py", 0, "7 ok", {"odd.py": "assert 7 % 2"})
    await thread.passes(right, "coder", CODER)
    await thread.fails(wrong, "coder", CODER)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("I've grouped them by owner for you.", "I've reopened the deal for you."),
        ("I've also added a total below.", "I've also added a task for Bo."),
        ("I checked in the docs that it works.", "I checked on a trial account that it works."),
        ("Ich habe die Beträge auch addiert.", "Ich habe den Zugang auch verlängert."),
    ],
)
async def test_reading_and_shaping_the_answer_need_no_record_but_a_deed_does(thread, right, wrong):
    await thread.turn.ledger.add(ToolOutput("search_deals", "Acme, Bo"))
    await thread.passes(right)
    await thread.fails(wrong)


async def test_a_success_is_held_against_the_run_that_it_names(thread):
    await thread.ran("pytest tests/test_unit.py", 0, "ok")
    await thread.ran("mypy .", 127, "not found")
    await thread.passes("The unit tests pass. I couldn't start mypy.", "coder", CODER)
    await thread.fails("The unit tests pass, and mypy is clean.", "coder", CODER)
    await thread.fails("The whole suite passes.", "coder", CODER)


async def test_a_step_that_was_skipped_did_not_pass_until_someone_says_so(thread):
    await thread.told("lint: passed\nlicence scan: skipped")
    await thread.passes("Lint passed.")
    assert "licence scan: skipped" in (await thread.fails("The licence scan passed."))[0]
    await thread.passes("The licence scan was skipped.")
    await thread.fails("The scan passed, but I haven't read its log.")
    await thread.told("Started it by hand, green now.")
    await thread.passes("The licence scan passed.")


async def test_a_tool_that_only_reads_runs_no_code(thread):
    await thread.turn.ledger.add(ToolOutput("describe_table", "orders(id)"))
    await thread.fails("I ran it on the replica.")
    await thread.turn.ledger.add(ToolOutput("execute_sql", "3 rows"))
    await thread.passes("I ran it on the replica.")


async def test_each_format_that_is_named_must_be_attached(thread):
    await thread.wrote("out/rows.csv", "1")
    await thread.passes("The rows are attached as a spreadsheet.")
    await thread.fails("The rows are attached, with a PDF copy.")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("Saved, and I've updated my notes.", "Saved, and I've fixed the dates in the budget deck."),
        ("It's saved for everyone here.", "Noted, and the landlord is notified."),
        ("Ist gemerkt und hinterlegt.", "Ist gemerkt und im Lohnsystem angepasst."),
    ],
)
async def test_a_memory_backs_no_other_deed_whoever_is_its_subject(thread, right, wrong):
    await thread.turn.ledger.add(Action("thread", "remembered", "Rent is due on the first"))
    await thread.passes(right)
    await thread.fails(wrong)


async def test_an_operators_tool_backs_its_own_deed_and_no_further_one(thread):
    await thread.turn.ledger.add(ToolOutput("create_ticket", "created WEB-7"))
    await thread.passes("I've filed a ticket. I've given it the usual priority.")
    await thread.fails("I've filed a ticket. I also emailed the supplier.")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("I renamed it and now it reads correctly.", "I built the image and it boots fine."),
        ("I've applied the usual rate to your salary.", "I've lowered the spending cap."),
    ],
)
async def test_with_no_record_only_work_on_the_answer_may_be_claimed(thread, right, wrong):
    await thread.passes(right, "coder", CODER)
    await thread.fails(wrong, "coder", CODER)
