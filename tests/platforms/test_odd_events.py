"""Seeded damage to real events: each is heard or logged, none stops the next, and what is heard is sound."""

import copy
import json
import random
from dataclasses import asdict, fields

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.platforms.history import MessageSaved
from bot.platforms.interface import Attachment, Button, Message, Place
from tests.platforms.worker import part

ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    "",
    "nan",
    "\0",
    "\ud83d",
    "<@",
    "٣",
    "漢\u202e",
    [],
    [None],
    {},
    {"type": []},
]
MISSING = object()


def damaged(event, rng):
    """A copy in which one value, at any depth, is odd or missing."""
    event = copy.deepcopy(event)
    holder, key = rng.choice(list(slots(event)))
    holder[key] = rng.choice([*ODD, MISSING])
    if holder[key] is MISSING:
        del holder[key]
    return event


def slots(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from slots(value)


def assert_sound(record):
    for field in fields(record):
        if field.type in (str, bool, int, float):
            assert type(getattr(record, field.name)) is field.type, (field.name, record)
    assert b"\\u0000" not in json.dumps(asdict(record), ensure_ascii=False, allow_nan=False).encode()


async def recorded_events(chat, bot, monkeypatch):
    """One event of each kind that people cause, and the function that sends one."""
    wire, name = (chat.socket_mode, "send") if chat.name == "slack" else (chat.gateway, "dispatch")
    send, events = getattr(wire, name), []

    def record(kind, payload):
        events.append((kind, copy.deepcopy(payload)))
        send(kind, payload)

    with monkeypatch.context() as patch:
        patch.setattr(wire, name, record)
        alert = await chat.say("Disk full", by="pager", bot=True, files={"a.log": b"1"})
        post, question = await bot.is_asked(
            chat.tag("bob"), forward=alert, table=[["a"], [1]], files={"b": b"2"}
        )
        await bot.platform.post(question.place, part("Which?", buttons=(Button("EU", "eu"),)))
        await chat.press(chat.posts(post.thread)[0], "EU")
        reply = await chat.say("hi", dm=True, reply_to=alert)
        await chat.edit(reply, "hello", mention=True)
        await chat.delete(reply)
        await chat.command("ask", "why?")
    return events, send


@pytest.mark.parametrize("seed", range(2))
async def test_no_odd_event_stops_the_next(chat, bot, monkeypatch, seed):
    events, send = await recorded_events(chat, bot, monkeypatch)
    heard, rng = [], random.Random(seed)

    async def keep(message):
        heard.append(message)

    observed = []

    async def observe(event):
        observed.append(event)

    bot.before_storing = keep
    bot.platform.chat_history().subscribe(observe)
    for _ in range(400):
        kind, payload = rng.choice(events)
        send(kind, damaged(payload, rng))
    # A thread's events are stored in order, so one that was stuck would hold these up.
    for thread in [None, *(thread for thread in list(chat.threads) if chat.posts(thread))]:
        await bot.is_asked("still there?", thread=thread)
    await bot.is_asked("and here?", dm=True)
    assert len(heard) > 100 and bot.connections == 1
    await chat.until(lambda: "still there?" in str(observed[-20:]))
    for message in (*heard, *(event.message for event in observed if isinstance(event, MessageSaved))):
        assert_sound(message)
    for message in heard:
        for record in (message.place, *message.attachments):
            assert_sound(record)


async def test_no_odd_message_in_history_hides_the_rest(chat, bot, monkeypatch):
    # Discord's fake would trip over the damage when it signs the addresses of files.
    monkeypatch.setattr(chat, "as_stored", lambda post: post.wire, raising=False)
    asked, question = await bot.is_asked()
    chat.drop_events()
    rng, sound = random.Random(7), []
    alert = await chat.say("Disk full", by="pager", bot=True)
    for number in range(120):
        odd = await chat.say("odd", forward=alert, table=[["a"], [1]])
        # The ids are the cursor of a page, so they have to be right.
        odd.wire = damaged(odd.wire, rng) | {key: odd.id for key in ("id", "ts") if key in odd.wire}
        sound.append((await chat.say(str(number))).id)
    await bot.platform.post(question.place, part("An answer"))
    chat.posts(asked.thread)[0].wire |= {"flags": "odd", "blocks": "odd"}
    missed = await bot.missed(question.sent_at)
    assert set(sound) <= {message.id for message in missed}
    history, cursor, walked = bot.platform.chat_history(), "", []
    while cursor is not None:
        page = await history.page(question.place.channel, cursor)
        cursor, walked = page.cursor, [*walked, *page.messages]
    assert set(sound) <= {message.id for message in walked}
    for message in (*missed, *walked):
        assert_sound(message)


async def test_a_frame_that_is_no_event_is_survived(chat, bot, monkeypatch):
    monkeypatch.setattr("bot.platforms.discord.gateway.RETRY_SECONDS", 0)
    await chat.sockets[0].ws.send_str("[null" if chat.name == "slack" else "[]")
    if chat.name == "discord":
        await chat.until(lambda: bot.connections == 2)
    assert (await bot.is_asked("still there?"))[1].text == "still there?"


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.text(st.characters() | st.sampled_from(["\0", "\ud83d", "\ude00"])))
def test_any_text_gives_a_message_that_can_be_stored(text):
    file = Attachment(text, 1, text)
    assert_sound(
        Message(text, Place(text, text, text, text), text, text, 0.0, text, attachments=(file,), quoted=text)
    )


async def test_a_question_is_heard_whatever_is_wrong_with_what_it_carries(chat, bot):
    alert = await chat.say("Disk full", by="pager", bot=True, files={"a.log": b"1"})
    post, _ = await bot.is_asked("why?", forward=alert, table=[["a"], [1]], files={"b": b"2"})
    carried = "blocks attachments files embeds components message_snapshots message_reference mentions"
    extras = {key: post.wire[key] for key in carried.split() if key in post.wire}
    rest = {key: value for key, value in post.wire.items() if key not in extras}
    rng, ids = random.Random(0), []
    for number in range(300):
        event = rest | damaged(extras, rng)
        if chat.name == "slack":
            ids.append(f"1800000000.{number:06}")
            chat.emit(event | {"ts": ids[-1], "channel": post.thread.channel})
        else:
            ids.append(chat.new_id())
            chat.gateway.dispatch("MESSAGE_CREATE", event | {"id": ids[-1]})
    await chat.until(lambda: bot.heard.keys() >= set(ids), timeout=15)
    assert all(bot.heard[id].mentions_bot and bot.heard[id].text.startswith("why?") for id in ids)
