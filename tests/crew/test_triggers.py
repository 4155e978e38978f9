"""Channels in which the bot starts on its own."""

import re

from tests.fakes.model import call
from tests.rig.deployment import eventually
from tests.rig.scripts import Held, everywhere, on_both_platforms

LINK = re.compile(r"https://[^\s)>\]]+")


def channel_file(crew, text):
    (crew.folder / "channels").mkdir(exist_ok=True)
    (crew.folder / "channels" / "ours.md").write_text(text)


def alerts_from_pager(crew, chat):
    keys = f"id: '{chat.channel_id()}'\nbots: ['{chat.bot_ids('pager')[0]}']\nowner: '{chat.user_id('ada')}'"
    channel_file(crew, f"---\n{keys}\n---\nLook for earlier cases of this, and say what fixed them.")


def looks_it_up(request):
    if not request.results:
        return call("search_chat", query="checkout disk full")
    [link, *_] = [LINK.search(hit)[0] for hit in request.results[0].split("\n\n") if "Rotating" in hit]
    return f"Last time [rotating the logs fixed it]({link})."


async def start_with_last_months_case(crew, chat):
    await chat.say("Rotating the logs fixed the full disk on checkout", by="bob")
    process = await crew.start()
    await eventually(lambda: crew.sql("SELECT 1 FROM crew_chat"))
    return process


@everywhere
async def test_an_alert_is_answered_unasked_and_once_through_a_crash(crew, chat, model):
    crew.constants["bot.index.indexer.START_SECONDS"] = 0
    alerts_from_pager(crew, chat)
    model.script = held = Held(looks_it_up)
    process = await start_with_last_months_case(crew, chat)
    stranger = await chat.say("checkout: build passed", by="ci", bot=True)
    alert = await chat.say("checkout: disk full. stop", by="pager", bot=True)
    await chat.until(lambda: held.calls)

    await process.kill()
    held.release()
    await crew.start()

    answer = await crew.answer(alert)
    assert "rotating the logs" in answer.text and "unverified" not in answer.text
    assert LINK.search(answer.raw) and not answer.notified
    assert "say what fixed them" in model.requests[-1].system
    # Neither the bot's reply nor the owner's word to colleagues begins anything.
    await chat.say("checkout: disk full, still", by="pager", bot=True, thread=alert.thread)
    await chat.say("I am on it", thread=alert.thread)
    await crew.decided(3)
    await crew.idle()
    assert chat.posts(alert.thread) == [answer] and not chat.posts(stranger.thread)
    assert set(crew.sql("SELECT person FROM crew_usage")) == {(f"{chat.name}:{chat.user_id('ada')}",)}


async def test_a_storm_is_cut_off_with_one_notice(crew, chat, model):
    alerts_from_pager(crew, chat)
    model.script = lambda _: "Seen."
    await crew.start(THREADCREW_ALERTS_PER_HOUR=2)

    storm = [await chat.say(f"Alert {number}", by="pager", bot=True) for number in range(6)]

    await eventually(lambda: len(crew.sql("SELECT 1 FROM crew_alerts")) == 6)
    await crew.decided(3)
    await crew.idle()
    # Alerts that arrive together are taken in side by side, so any of them may be the one that is skipped.
    notice, *answers = sorted(text for alert in storm for text in crew.texts(alert.thread))
    assert answers == ["Seen.", "Seen."] and "skipping" in notice and "2 an hour" in notice
    skipped = next(alert for alert in storm if not chat.posts(alert.thread))
    await crew.ask("Look at this one", thread=skipped.thread, mention=True)
    assert skipped.text in model.requests[-1].text


@everywhere
async def test_a_help_channel_hears_only_what_rests_on_a_source(crew, chat, model):
    crew.constants["bot.index.indexer.START_SECONDS"] = 0
    channel_file(crew, f"---\nid: '{chat.channel_id()}'\nanswers: all\n---\n")
    replies = {
        "lunch": call("stay_silent"),
        "guess": "Probably a reboot.",
        "broken": call("ask_user", question="What is?"),
    }
    model.script = lambda r: next((v for k, v in replies.items() if k in r.asked), None) or looks_it_up(r)
    with chat.unheard():
        await start_with_last_months_case(crew, chat)

    unanswered = [await chat.say(text, by="cy") for text in ("lunch?", "Any guess?", "It is broken")]
    question = await chat.say("The disk is full, what now?", by="cy")

    assert "rotating the logs" in (await crew.answer(question)).text
    await crew.idle()
    assert not any(chat.posts(message.thread) or chat.reactions(message) for message in unanswered)
    await chat.edit(unanswered[1], f"<@{chat.bot_id}> Any guess?")
    assert (await crew.answer(unanswered[1])).text == "Probably a reboot."


@on_both_platforms
async def test_an_alert_with_nothing_to_say_gets_a_reaction_alone(crew, chat, model):
    alerts_from_pager(crew, chat)
    model.script = lambda _: call("stay_silent")
    await crew.start()

    alert = await chat.say("checkout: slow", by="pager", bot=True)

    assert list(await chat.until(lambda: chat.reactions(alert))) == ["🔍"]
    assert not chat.posts(alert.thread) and not chat.count("thread")
