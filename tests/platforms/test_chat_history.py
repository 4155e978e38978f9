"""What both adapters promise as a `ChatHistory`."""

import asyncio
import math
import random
import time

import pytest

from bot.platforms.history import (
    ChannelChanged,
    HasChatHistory,
    MessageRef,
    MessageSaved,
    MessagesDeleted,
    ThreadDeleted,
)
from bot.platforms.interface import PermanentError, TransientError
from bot.posting import buttons
from bot.posting.progress import TurnProgress, last_line
from bot.store.turns import Ending
from tests.platforms.worker import adapter_for, part

DAY = 24 * 3600
on_slack = pytest.mark.parametrize("chat", ["slack"], indirect=True)
on_discord = pytest.mark.parametrize("chat", ["discord"], indirect=True)


@pytest.fixture
def history(bot):
    assert isinstance(bot.platform, HasChatHistory)
    return bot.platform.chat_history()


@pytest.fixture
def events(chat, history):
    seen = []

    async def observe(event):
        seen.append(event)
        chat.changed()

    history.subscribe(observe)
    return seen


def ago(days):
    return time.time() - days * DAY


def ref(post):
    return MessageRef(post.thread.channel, post.id, post.thread.id)


def texts(messages):
    return [message.text for message in messages]


def saved(events):
    return [event.message for event in events if isinstance(event, MessageSaved)]


async def walk(history, channel, **period):
    pages = [await history.page(channel, **period)]
    while pages[-1].cursor:
        pages.append(await history.page(channel, pages[-1].cursor, **period))
    return pages


async def everything(history, channel, **period):
    found = {each.id: each for page in await walk(history, channel, **period) for each in page.messages}
    return sorted(found.values(), key=lambda message: message.sent_at)


# Channels and people


async def test_the_channels_are_those_that_the_bot_is_in_and_no_dm(chat, bot, history):
    secret, left = chat.channel("Geheim-ü", private=True), chat.channel("left", joined=False)
    dm, _ = await bot.is_asked(dm=True)
    listed = {each.name: (each.id, each.workspace, each.private) for each in await history.channels()}
    assert listed == {
        "general": (chat.channel_id(), chat.workspace, False),
        "Geheim-ü": (secret.id, chat.workspace, True),
    }
    for name in ("#geheim-Ü", " Geheim-u\u0308 ", secret.id, f"<#{secret.id}>", f"<#{secret.id}|old>"):
        assert [each.id for each in await history.named(name)] == [secret.id]
    assert not await history.named("#left") and not await history.named("#")
    for id in (left.id, dm.thread.channel, "", "../1", "9" * 30):
        assert await history.channel(id) is None
        assert not await history.can_read(chat.user_id("ada"), id)


async def test_a_check_is_fresh_although_every_event_was_missed(chat, history):
    general, ada, bob = chat.channel_id(), chat.user_id("ada"), chat.user_id("bob")
    chat.add_member("general", "ada")
    assert await history.readable(bob) == {general} and await history.can_read(bob, general)
    assert not await history.is_outsider(chat.workspace, bob)
    with chat.unheard():
        chat.change_channel("general", private=True)
        assert (await history.channel(general)).private
        assert [await history.can_read(each, general) for each in (ada, bob)] == [True, False]
        chat.remove_member("general", "ada")
        assert not await history.can_read(ada, general)
        chat.person("bob", guest=True)
        assert await history.is_outsider(chat.workspace, bob)
        chat.change_channel("general", joined=False)
        assert await history.channel(general) is None


async def test_a_check_does_not_join_a_request_that_was_already_on_its_way(chat, history):
    general = chat.channel_id()
    hold = chat.hold("channels")
    early = asyncio.create_task(history.channel(general))
    await hold.landed.wait()
    with chat.unheard():
        chat.change_channel("general", private=True)
    late = asyncio.create_task(history.channel(general))
    await asyncio.sleep(0)
    hold.release()
    assert (await late).private
    await early


async def test_checks_that_run_together_share_their_requests(chat, history):
    ids = [chat.channel_id(f"team{number}") for number in range(12)]
    await asyncio.gather(*map(history.channel, ids))
    before = len(chat.calls)
    assert [each.id for each in await asyncio.gather(*map(history.channel, ids))] == ids
    assert sum(call.kind in ("channels", "profile") for call in chat.calls[before:]) <= 3


async def test_an_event_drops_the_recent_answers(chat, history, events):
    general, bob = chat.channel_id(), chat.user_id("bob")

    async def after(change):
        events.clear()
        change()
        await chat.until(lambda: ChannelChanged(chat.name, general) in events)
        return [(each.name, each.private) for each in await history.channels()], await history.readable(bob)

    assert await history.readable(bob) == {general}
    assert await after(lambda: chat.change_channel("general", private=True)) == ([("general", True)], set())
    assert await after(lambda: chat.add_member("general", "bob")) == ([("general", True)], {general})
    assert await after(lambda: chat.change_channel("general", name="all")) == ([("all", True)], {general})
    assert await after(lambda: chat.change_channel("general", joined=False)) == ([], set())
    assert await after(lambda: chat.change_channel("general", joined=True)) == ([("all", True)], {general})
    assert await after(lambda: chat.change_channel("general", gone=True)) == ([], set())


@pytest.mark.parametrize("trait", ["guest", "outsider", "deactivated"])
async def test_only_a_full_member_reads_the_public_channels(chat, history, trait):
    for person in (chat.person("eve", **{trait: True}).id, "", "nobody"):
        assert await history.is_outsider(chat.workspace, person)
        assert not await history.readable(person) and not await history.can_read(person, chat.channel_id())
    assert await history.is_outsider("4242", chat.user_id("ada"))


async def test_a_refused_token_is_an_error_and_never_an_empty_list(chat, history):
    chat.revoke_token()
    for call in (history.channels(), history.channel(chat.channel_id())):
        with pytest.raises(PermanentError):
            await call


@on_slack
@pytest.mark.parametrize("colleagues", [2, 60])
async def test_guests_and_other_organisations_are_found_among_the_members(chat, history, colleagues):
    chat.page_size = 25
    chat.person("zed", guest=True)
    for name in ("general", "guests", "connect"):
        chat.channel(name).members.update(chat.person(f"p{n}").name for n in range(colleagues))
    chat.channel("connect", shared=True)
    assert not await history.has_outsiders(chat.channel_id("guests"))
    with chat.unheard():
        chat.add_member("guests", "zed")
    found = [await history.has_outsiders(chat.channel_id(name)) for name in ("general", "guests", "connect")]
    assert found == [False, True, True] and await history.has_outsiders("CNONE")
    assert chat.count("profile") <= 3
    assert await history.readable(chat.user_id("zed")) == {chat.channel_id("guests")}
    chat.person("p0", guest=True)
    chat.emit({"type": "user_change", "user": {"id": chat.user_id("p0")}})
    await chat.until(lambda: chat.settled)
    assert await history.has_outsiders(chat.channel_id())


@on_slack
async def test_missing_scopes_make_slack_more_careful(chat, history):
    chat.channel("secret", private=True)
    chat.add_member("general", "ada")
    chat.withhold("groups:read", "users:read")
    assert [each.name for each in await history.channels()] == ["general"]
    assert await history.has_outsiders(chat.channel_id())
    assert await history.is_outsider(chat.workspace, chat.user_id("ada"))


@on_discord
async def test_roles_and_overrides_decide_on_discord(chat, history):
    view, read_history, administrator = 1 << 10, 1 << 16, 1 << 3
    (
        chat.person("ada", groups=("ops",)),
        chat.person("bob", groups=("muted",)),
        chat.person("root", groups=("admin",)),
    )
    chat.role_permissions["admin"] = administrator
    chat.channel("ops", private=True, roles=("ops",))
    chat.channel("not-ada", private=True, roles=("ops",), overrides=[(chat.user_id("ada"), True, 0, view)])
    chat.channel("no-past", overrides=[(chat.group_id("muted"), False, 0, read_history)])
    names = {each.id: each.name for each in await history.channels()}
    assert [each.name for each in await history.channels() if not each.private] == ["general"]
    for person, expected in {
        "ada": {"general", "ops", "no-past"},
        "bob": {"general"},
        "root": set(names.values()),
    }.items():
        assert {names[id] for id in await history.readable(chat.user_id(person))} == expected
        assert {names[id] for id in names if await history.can_read(chat.user_id(person), id)} == expected
    assert not await history.has_outsiders(chat.channel_id())
    chat.role_permissions["@everyone"] = view
    assert (await history.channel(chat.channel_id())).private


@on_discord
async def test_the_doctor_warns_of_what_cannot_be_searched(chat):
    async def warnings():
        checks = await adapter_for(chat).diagnose()
        assert all(check.ok for check in checks)
        return " ".join(check.detail for check in checks if check.warning)

    assert not await warnings()
    chat.channel("general", private=True)
    assert "No channel is open" in await warnings()
    chat.channel("no-past", overrides=[(chat.bot_role, False, 0, 1 << 16)])
    assert (await warnings()).endswith("Read Message History there: #no-past")


@on_discord
async def test_a_private_thread_is_a_channel_of_its_own(chat, history, events):
    general, ada, bob = chat.channel_id(), chat.user_id("ada"), chat.user_id("bob")
    old, thread = chat.private_thread("old", "bob"), chat.private_thread("pay", "ada")
    chat.set_archived(old.id)
    post = await chat.say("my salary", thread=thread)
    [message] = await chat.until(lambda: saved(events))
    assert (
        message.ref == MessageRef(thread.id, post.id, thread.id) == await history.locate(chat.permalink(post))
    )
    assert {(each.name, each.private, each.parent) for each in await history.channels()} == {
        ("general", False, ""), ("old", True, general), ("pay", True, general)
    }  # fmt: skip
    assert await history.readable(ada) == {general, thread.id}
    assert [await history.can_read(each, thread.id) for each in (ada, bob)] == [True, False]
    assert await everything(history, thread.id) == [message] == await history.thread(message.ref)
    assert not await everything(history, general)
    # A link or a reference that names the public channel does not reach into the thread.
    assert not await history.thread(
        await history.locate(f"https://discord.com/channels/1/{general}/{thread.id}")
    )
    assert [*(await history.current([MessageRef(general, post.id, thread.id)])).values()] == [None]
    events.clear()
    chat.delete_thread(thread)
    await chat.until(lambda: ChannelChanged("discord", thread.id) in events)
    assert await history.channel(thread.id) is None and not await history.named("pay")


# Messages


async def test_a_message_reads_the_same_live_in_history_and_when_confirmed(chat, bot, history, events):
    root = await chat.say(f"ask {chat.tag('bob')} if a < b", files={"plan.pdf": b"%PDF"})
    reply = await chat.say("disk full on db7", by="pager", bot=True, thread=root.thread)
    place = (await bot.hears(root)).place
    for ending in (Ending.ANSWERED, Ending.SILENT):
        line = last_line(ending, TurnProgress(str).summary())
        status = await bot.platform.post(place, part("⏳ Working on it", buttons=(buttons.stop("t1"),)))
        await bot.platform.edit(place, status, part(bot.platform.render(f"*{line}*")[0]))
    await bot.platform.post(place, part(bot.platform.render("It is ERR_CONN_42 on db7.prod")[0]))
    await chat.until(lambda: len(saved(events)) == 3)
    question, alert, answer = live = saved(events)
    assert texts(live) == ["ask @bob if a < b", "disk full on db7", "It is ERR_CONN_42 on db7.prod"]
    assert [(each.author_name, each.from_bot, each.own) for each in live] == [
        ("ada", False, False), ("pager", True, False), ("threadcrew", True, True)
    ]  # fmt: skip
    assert (question.ref, alert.ref, question.author) == (ref(root), ref(reply), chat.user_id("ada"))
    assert [question.permalink, alert.permalink] == [chat.permalink(root), chat.permalink(reply)]
    assert await bot.platform.download(question.attachments[0], 100) == b"%PDF"
    assert await everything(history, place.channel) == live
    assert await history.current([each.ref for each in live]) == {each.ref: each for each in live}
    for message in live:
        assert await history.thread(await history.locate(message.permalink)) == live
    assert await history.thread(question.ref, limit=2) == [question, answer]


async def test_edits_and_deletions_are_passed_on_in_order_and_dms_are_not(chat, events):
    await chat.delete(await chat.say("for your eyes", dm=True))
    if chat.name == "slack":
        chat.channel("mpdm", private=True, group_dm=True)
        await chat.say("for our eyes", channel="mpdm")
    root = await chat.say("draft")
    reply = await chat.say("reply", thread=root.thread)
    await chat.until(lambda: len(events) >= 2)
    await chat.edit(reply, "final")
    await chat.delete(root)
    await chat.delete(reply)
    deletions = [MessagesDeleted(chat.name, chat.channel_id(), (post.id,)) for post in (root, reply)]
    await chat.until(lambda: deletions[1] in events)
    assert texts(saved(events)) == ["draft", "reply", "final"] and events[3:] == deletions
    assert [bool(message.edited_at) for message in saved(events)] == [False, False, True]


async def test_a_stuck_or_failing_observer_holds_up_no_question(chat, bot, history):
    release, seen = asyncio.Event(), []

    async def observe(event):
        await release.wait()
        seen.append(event)
        chat.changed()
        raise RuntimeError("the database is away")

    history.subscribe(observe)
    await bot.is_asked("one"), await bot.is_asked("two")
    await chat.until(lambda: chat.settled)
    release.set()
    await chat.until(lambda: texts(saved(seen)) == ["one", "two"])


async def test_a_walk_gives_exactly_its_period_and_resumes_in_another_process(chat, start, history):
    chat.page_size, dice, posts = 20, random.Random(1), {}
    for number in range(230):
        at = ago(dice.uniform(1, 40))
        posts[root := await chat.say(f"root {number}", at=at)] = at
        for _ in range({0: 120, 1: 2}.get(number and 1 + number % 20, 0)):
            later = dice.uniform(at + 1, ago(0.5))
            posts[await chat.say("reply", thread=root.thread, at=later)] = later
    if chat.name == "discord":
        chat.page_size = 3
        for id in list(chat.opened)[1:]:
            chat.set_archived(id)
    workers = [history, (await start()).platform.chat_history()]
    for since, until in [(0, None), (ago(7), None), (ago(20), ago(10))]:
        wanted = {post.id for post, at in posts.items() if since <= at < (until or math.inf)}
        found, cursor = set(), ""
        while cursor is not None:
            requests = chat.count("history")
            page = await dice.choice(workers).page(
                chat.channel_id(), cursor, since=since, until=until, lookback=math.inf
            )
            assert chat.count("history") - requests <= 1
            assert [*page.messages] == sorted(page.messages, key=lambda message: -message.sent_at)
            found |= {message.id for message in page.messages}
            roots = {post.id for post, at in posts.items() if at > page.reached and post.id == post.thread.id}
            assert roots & wanted <= found
            cursor = page.cursor
        assert found == wanted and page.reached == since


async def test_a_step_that_fails_can_be_taken_again(chat, history):
    await chat.say("hello", at=ago(1))
    chat.fail("history", status=429, retry_after=60)
    with pytest.raises(TransientError):
        await history.page(chat.channel_id())
    assert texts(await everything(history, chat.channel_id())) == ["hello"]
    for cursor in ("x", "[1,[]]", "{}", "[1,[[]]]"):
        with pytest.raises(PermanentError, match="not a cursor"):
            await history.page(chat.channel_id(), cursor)
    chat.change_channel("general", joined=False)
    with pytest.raises(PermanentError):
        await history.page(chat.channel_id())


async def test_hits_are_confirmed_in_few_requests_and_missed_changes_show(chat, history):
    posts = [await chat.say(f"note {number}", at=ago(9) + number) for number in range(300)]
    replies = [await chat.say(f"reply {n}", thread=posts[0].thread, at=ago(8) + n) for n in range(3)]
    with chat.unheard():
        await chat.edit(posts[290], "changed")
        for post in (posts[0], posts[295], replies[1]):
            await chat.delete(post)
    hits = [*map(ref, [posts[299], posts[295], posts[290], posts[1], posts[0], *replies])]
    odd = [MessageRef(chat.channel_id(), id) for id in ("", "../x", "9" * 40)]
    found = await history.current([*hits, *odd])
    assert [found[hit] and found[hit].text for hit in (*hits, *odd)] == [
        "note 299", None, "changed", "note 1", None, "reply 0", None, "reply 2", None, None, None
    ]  # fmt: skip
    assert chat.count("history") == 3
    chat.fail("history", status=429, retry_after=60)
    assert await history.current(hits[:1]) == {}


async def test_nothing_stands_in_a_channel_that_the_bot_has_left(chat, history):
    post = await chat.say("hello")
    chat.change_channel("general", joined=False)
    assert await history.current([ref(post)]) == {ref(post): None} and not await history.thread(ref(post))


async def test_a_mention_is_preceded_by_top_level_messages_only(chat, bot, history):
    posts = [await chat.say(f"note {number}") for number in range(4)]
    await chat.say("aside", thread=posts[2].thread)
    _, mention = await bot.is_asked("what does that mean?")
    await chat.say("later")
    assert texts(await history.preceding(mention, 3)) == ["note 1", "note 2", "note 3"]
    assert not await history.preceding((await bot.is_asked(dm=True))[1], 3)


@on_discord
async def test_forum_posts_and_deleted_threads(chat, history, events):
    forum = chat.channel("help", forum=True).id
    first = await chat.say("It fails", channel="help")
    reply = await chat.say("Restart it", thread=first.thread)
    chat.set_archived(first.id)
    found = await everything(history, forum)
    assert texts(found) == ["It fails\nIt fails", "Restart it"]
    assert await history.thread(await history.locate(chat.permalink(first).rpartition("/")[0])) == found
    assert [*(await history.current([ref(first), ref(reply)])).values()] == found[::-1]
    chat.delete_in_bulk(spam := [await chat.say("spam"), await chat.say("more")])
    chat.delete_thread(first.thread)
    await chat.until(lambda: MessagesDeleted("discord", forum, (first.id,)) in events)
    assert ThreadDeleted("discord", forum, first.id) in events
    assert MessagesDeleted("discord", chat.channel_id(), (spam[0].id, spam[1].id)) in events
    assert await history.current([ref(first)]) == {ref(first): None}


@on_slack
async def test_slack_links_as_people_paste_them(chat, history):
    ts, root, path = "1700000000.000200", "1700000000.000100", "archives/C01/p1700000000000200"
    for link, expected in {
        f"https://acme.enterprise.slack.com/{path}": MessageRef("C01", ts),
        f"<https://Acme.slack.com/{path}?cid=C01&amp;thread_ts={root}|this>": MessageRef("C01", ts, root),
        f"https://acme.slack-gov.com/{path}?thread_ts=x": MessageRef("C01", ts),
        f"https://app.slack.com/client/T01/C01/thread/C01-{ts}": MessageRef("C01", ts),
        "https://acme.slack.com/archives/C01/": MessageRef("C01", ""),
        f"https://acme.slack.com.example/{path}": None,
        f"https://notslack.com/{path}": None,
        "https://[": None,
        "#general": None,
    }.items():
        assert await history.locate(link) == expected
    first = await chat.say("root")
    reply = await chat.say("reply", thread=first.thread)
    bare = await history.locate(chat.permalink(reply).partition("?")[0])
    assert texts(await history.thread(bare)) == ["root", "reply"]
    assert (await history.current([bare]))[bare].ref == ref(reply)


@on_discord
async def test_discord_links_as_people_paste_them(chat, history):
    post = await chat.say("hello")
    path = chat.permalink(post).removeprefix("https://discord.com")
    for host in ("ptb.discord.com", "canary.discord.com", "discordapp.com", "Discord.com"):
        assert await history.locate(f"<https://{host}{path}>") == ref(post)
    assert await history.locate("https://discord.com/channels/@me/5/6") == MessageRef("5", "6")
    assert await history.locate(f"https://discord.com.example{path}") is None
