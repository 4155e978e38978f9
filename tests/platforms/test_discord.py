"""What only Discord does."""

import asyncio
import logging
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.seam import SetupError
from bot.platforms.discord.gateway import identify_pause
from bot.platforms.discord.invite import invite_link
from bot.platforms.discord.posts import thread_name
from bot.platforms.interface import Button, PermanentError, Place
from tests.fakes.discord import FakeDiscord
from tests.platforms.driver import Thread
from tests.platforms.worker import Worker, adapter_for, part


@pytest.fixture
async def chat():
    async with FakeDiscord() as chat:
        chat.ack_seconds = 30
        yield chat


@pytest.mark.parametrize(
    ("name", "text", "soul"),
    [
        ("ask", "why?", None),
        ("research", "why?", "researcher"),
        ("code", "why?", "coder"),
        ("report", "why?", "report"),
        ("stop", "stop", None),
        ("help", "help", None),
    ],
)
async def test_each_command_is_heard_with_its_soul(chat, bot, name, text, soul):
    message = await bot.hears(await chat.command(name, "why?"))
    assert (message.text, message.soul, message.mentions_bot) == (text, soul, True)


async def test_a_command_in_a_thread_or_a_dm_stays_there(chat, bot):
    for how in ({}, {"dm": True}):
        post, question = await bot.is_asked(**how)
        assert (await bot.hears(await chat.command("stop", thread=post.thread))).place == question.place


@pytest.mark.parametrize("after", [False, True])
async def test_a_command_is_heard_although_the_connection_broke_during_its_echo(chat, bot, after):
    chat.fail("respond", status=0, after=after)
    assert (await bot.hears(await chat.command("ask", "still?"))).text == "still?"


async def test_a_post_that_only_looks_like_an_echo_is_no_command(chat, bot):
    _, question = await bot.is_asked()
    await bot.platform.post(question.place, part("**/code** print(1)"))
    assert await bot.missed(question.sent_at) == []


async def test_commands_are_registered_once(chat, start):
    await start()
    await chat.until(lambda: chat.commands)
    second = await start()
    await chat.until(lambda: chat.count("commands") == 2)
    await second.is_asked()
    assert chat.count("sync") == 1


async def test_without_the_optional_routes_a_question_is_still_answered(chat, start):
    chat.withhold("gateway", "commands", "set_commands", "guilds", "channels", "active_threads", "member")
    bot = await start()
    post, question = await bot.is_asked()
    assert (await bot.platform.profile(question.place, question.author)).workspaces == {chat.workspace}
    await bot.platform.post(question.place, part("Hi"))
    assert [message.id for message in await bot.missed(0)] == [post.id]


async def test_a_dm_is_from_a_stranger_where_membership_cannot_be_shown(chat, bot):
    chat.withhold("member")
    _, question = await bot.is_asked(dm=True)
    assert (await bot.platform.profile(question.place, question.author)).workspaces == frozenset()


async def test_a_profile_is_right_before_the_gateway_has_connected(chat, bot):
    _, question = await bot.is_asked(dm=True)
    sender = Worker(chat, adapter_for(chat))
    await sender.platform.open()
    assert (await sender.platform.profile(question.place, question.author)).workspaces == {chat.workspace}
    await sender.stop()


async def test_a_mention_of_the_bots_role_counts(chat, bot):
    message = await bot.hears(await chat.say(f"<@&{chat.bot_role}> see <#{chat.channel_id()}>"))
    assert (message.text, message.mentions_bot, message.mentions_others) == ("see #general", True, False)


async def test_two_workers_open_one_thread_named_after_the_question(chat, start):
    one, two = await start(), await start()
    post, question = await one.is_asked("Why is\nthe sky blue?")
    await asyncio.gather(*(worker.platform.post(question.place, part("Hi")) for worker in (one, two)))
    assert [thread["name"] for thread in chat.opened.values()] == ["Why is the sky blue?"]
    assert len(chat.posts(post.thread)) == 2


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.sampled_from("a 😀漢\n"), min_size=0, max_size=300) | st.text(min_size=90))
def test_any_question_gives_a_thread_name_that_fits(question):
    assert 0 < len(thread_name(question).encode("utf-16-le")) // 2 <= 100


async def test_without_the_right_to_open_threads_the_conversation_goes_on_in_replies(chat, bot):
    chat.withhold("create_public_threads")
    post, question = await bot.is_asked()
    status = part("Which?", buttons=(Button("EU", "eu"),))
    id = await bot.platform.post(question.place, status)
    assert await bot.platform.find(question.place, status, post.at) == id
    [answer] = chat.posts(post.thread)
    await chat.press(answer, "EU")
    await bot.platform.edit(question.place, id, part("Done"))
    await bot.hears(await chat.say("thanks", reply_to=answer))
    await chat.until(lambda: len(bot.heard) == 3)
    assert (answer.text, chat.opened) == ("Done", {})
    assert {message.place for message in bot.heard.values()} == {question.place}


async def test_an_answer_for_a_deleted_private_thread_does_not_spill_into_the_channel(chat, bot):
    thread = chat.open_thread(chat.channel_id(), chat.new_id(), "Secret", private=True)
    _, question = await bot.is_asked(thread=Thread(chat.channel_id(), thread["id"]))
    assert question.place.private
    del chat.opened[thread["id"]]
    with pytest.raises(PermanentError):
        await bot.platform.post(question.place, part("Secret"))
    assert chat.logs[chat.channel_id()] == []


async def test_a_forum_post_is_a_thread(chat, bot):
    chat.channel("support", forum=True)
    post, first = await bot.is_asked("It crashes", channel="support")
    assert (first.place.channel, first.place.thread) == (chat.channel_id("support"), post.id)
    await bot.platform.busy(first.place, first, True)
    await bot.platform.post(first.place, part("Where?"))
    _, second = await bot.is_asked("On start", thread=post.thread)
    assert await bot.platform.history(second.place, second, 0) == [first]
    assert chat.busy == {post.thread}


async def test_an_archived_thread_is_reopened_for_an_edit_or_a_post(chat, bot):
    post, question = await bot.is_asked()
    id = await bot.platform.post(question.place, part("Which?"))
    chat.set_archived(post.id)
    await bot.platform.edit(question.place, id, part("Ada chose EU"))
    chat.set_archived(post.id)
    await bot.is_asked("elsewhere")
    await bot.platform.post(question.place, part("Done"))
    assert [answer.text for answer in chat.posts(post.thread)] == ["Ada chose EU", "Done"]


async def test_a_message_in_a_thread_that_the_gateway_never_announced_finds_its_channel(chat, bot):
    post, question = await bot.is_asked()
    chat.open_thread(chat.channel_id(), post.id, "Quiet")
    chat.set_archived(post.id)
    chat.opened[post.id]["thread_metadata"]["archived"] = False
    assert (await bot.hears(await chat.say("hello?", thread=post.thread))).place == question.place


async def test_the_nonce_keeps_a_repeated_post_single(chat, bot):
    post, question = await bot.is_asked()
    answer = part("Once")
    assert await bot.platform.post(question.place, answer) == await bot.platform.post(question.place, answer)
    assert len(chat.posts(post.thread)) == 1


async def test_a_post_is_found_long_after_by_a_worker_whose_clock_runs_fast(chat, start, monkeypatch):
    first = await start()
    _, question = await first.is_asked()
    answer = part("Once")
    id = await first.platform.post(question.place, answer)
    monkeypatch.setattr("bot.platforms.discord.posts.NONCE_SECONDS", -60)
    assert await (await start()).platform.find(question.place, answer, time.time() + 2) == id


async def test_a_call_cancelled_during_a_global_rate_limit_does_not_block_the_rest(
    chat, bot, monkeypatch, caplog
):
    _, question = await bot.is_asked(dm=True)
    monkeypatch.setattr(chat, "throttle", lambda bucket, *_: 20)
    posting = asyncio.create_task(bot.platform.post(question.place, part("Never")))
    await chat.until(lambda: "Global rate limit has been hit" in caplog.text)
    posting.cancel()
    monkeypatch.setattr(chat, "throttle", lambda *_: 0)
    assert await asyncio.wait_for(bot.platform.post(question.place, part("Hi")), 15)


async def test_an_expired_address_is_renewed_and_no_token_goes_to_it(chat, bot):
    post, message = await bot.is_asked(files={"message.txt": b"a long paste"})
    chat.expire_addresses()
    assert await bot.platform.download(message.attachments[0], 100) == b"a long paste"
    assert not any("Authorization" in call.params for call in chat.calls if call.kind == "download")
    await chat.delete(post)
    with pytest.raises(PermanentError, match="Attach it again"):
        await bot.platform.download(message.attachments[0], 100)


async def test_no_text_is_logged(chat, start, caplog):
    caplog.set_level(logging.DEBUG)
    bot = await start()
    _, question = await bot.is_asked("a secret plan")
    await bot.platform.post(question.place, part("a secret answer"))
    assert "secret" not in caplog.text


async def test_a_gateway_that_is_down_at_start_up_is_tried_again(chat, start, monkeypatch):
    monkeypatch.setattr("bot.platforms.discord.gateway.RETRY_SECONDS", 0)
    monkeypatch.setattr("discord.backoff.ExponentialBackoff.delay", lambda _: 0)
    chat.gateway.refusals = 1
    assert (await start()).platform.connected


async def test_a_missing_intent_is_named_by_start_up_and_by_the_doctor(chat, start):
    chat.withhold("message_content")
    with pytest.raises(SetupError, match="Turn on Message Content Intent"):
        await start()
    [failed] = [check for check in await adapter_for(chat).diagnose() if not check.ok]
    assert "Turn on Message Content Intent" in failed.detail


async def test_the_doctor_names_a_missing_permission_and_a_missing_server(chat):
    chat.withhold("attach_files")
    *_, permissions = await adapter_for(chat).diagnose()
    assert not permissions.ok and "role Attach Files," in permissions.detail
    chat.invited = False
    *_, servers = await adapter_for(chat).diagnose()
    assert not servers.ok and invite_link(chat.token) in servers.detail


async def test_a_bot_that_is_short_of_identifies_waits_before_it_connects(chat, caplog):
    chat.identifies_left = 20
    bot = Worker(chat, adapter_for(chat))
    await bot.platform.open()
    bot.task = asyncio.create_task(bot.platform.listen(bot))
    await chat.until(lambda: "Waiting 8640 s" in caplog.text and chat.commands)
    await bot.stop()
    assert chat.count("identify") == 0


def test_a_crash_loop_cannot_spend_the_days_identifies():
    remaining, seconds = 1000, 86_400
    while (seconds := seconds - 1 - identify_pause(1000, remaining, seconds)) > 0:
        remaining -= 1
    assert 10 <= remaining < 500


def test_the_invite_link_names_the_application():
    link = invite_link(f" {FakeDiscord.token}\n")
    assert f"client_id={FakeDiscord.bot_id}&" in link and link.endswith("permissions=309237763136")


@pytest.mark.parametrize("token", ["", "xoxb-123", "a.b.c", "MTIz", "MTIz..", "ü.b.c", "YWJj.b.c"])
def test_a_malformed_token_gives_no_link(token):
    with pytest.raises(ValueError, match="Reset Token"):
        invite_link(token)


async def test_commands_are_for_servers_only_also_where_an_earlier_release_registered_them(chat, start):
    await start()
    await chat.until(lambda: chat.commands)
    chat.commands["ask"] |= {"integration_types": [0, 1], "contexts": None}
    await start()
    await chat.until(lambda: chat.count("sync") == 2)
    assert {(*c["integration_types"], *c["contexts"]) for c in chat.commands.values()} == {(0, 0, 1)}


@pytest.mark.parametrize("server", [True, False])
async def test_a_command_through_a_user_install_is_refused_and_not_heard(chat, bot, server):
    await chat.command_from_afar("ask", "write my essay", by="eve", server=server)
    assert (bot.heard, chat.notices) == ({}, ["Sorry, I only work in servers that I have been added to."])


@pytest.mark.parametrize("withheld", [(), ("member",)])
async def test_nobody_belongs_to_a_server_that_the_bot_is_not_in(chat, bot, withheld):
    chat.withhold(*withheld)
    profile = await bot.platform.profile(Place("discord", "77", "78", "79"), chat.user_id("eve"))
    assert profile.workspaces == frozenset()


@pytest.mark.parametrize(
    ("public", "members", "allowed", "served"),
    [
        (True, ["eve"], (), False),
        (True, ["eve", "owner"], (), True),
        (True, ["eve"], ("77",), True),
        (False, ["eve"], (), True),
    ],
)
async def test_a_server_that_a_stranger_added_a_public_bot_to_has_no_members(
    chat, public, members, allowed, served
):
    chat.public = public
    chat.person("eve", outsider=True)
    chat.other_servers["77"] = [chat.user_id(name) for name in members]
    platform = adapter_for(chat, allowed_servers=allowed)
    await platform.open()
    for place in (Place("discord", "77", "78", "79"), Place("discord", "dm", "78", "", direct=True)):
        assert bool((await platform.profile(place, chat.user_id("eve"))).workspaces) == served
    home = Place("discord", chat.workspace, chat.channel_id(), "79")
    assert (await platform.profile(home, chat.user_id("ada"))).workspaces == {chat.workspace}
    await platform.close()


async def test_the_doctor_fails_a_public_bot_that_has_no_allow_list(chat):
    chat.public = True
    [failed] = [check for check in await adapter_for(chat).diagnose() if not check.ok]
    assert "Public Bot" in failed.detail and "THREADCREW_ALLOW_SERVERS" in failed.detail
    assert all(check.ok for check in await adapter_for(chat, has_allow_list=True).diagnose())
