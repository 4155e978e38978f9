"""The contract of every adapter: history, missed messages, files, people and the doctor."""

import ssl
import time
from dataclasses import replace

import pytest

from agents.seam import SetupError
from agents.web.tls import system_certificates
from bot.platforms.interface import PermanentError, TransientError
from tests.platforms.worker import adapter_for, part


async def test_history_gives_the_alert_and_who_said_what(chat, bot):
    alert = await chat.say("Disk full", by="pager", bot=True)
    await chat.say(f"{chat.tag('cy')} is it db1?", by="bob", thread=alert.thread)
    await bot.platform.post((await bot.hears(alert)).place, part("The bot's own words"))
    await chat.say("yes", by="cy", thread=alert.thread, files={"df.txt": b"97%"})
    _, question = await bot.is_asked("why?", thread=alert.thread)
    await chat.say("too late", by="bob", thread=alert.thread)
    said = await bot.platform.history(question.place, question, 0)
    lines = [(message.author_name, message.text) for message in said]
    assert lines == [("pager", "Disk full"), ("bob", "@cy is it db1?"), ("cy", "yes")]
    assert await bot.platform.download(said[2].attachments[0], 100) == b"97%"
    assert await bot.platform.history(question.place, question, said[1].sent_at) == said[2:]


async def test_the_history_of_a_long_thread_is_its_root_and_its_end(chat, bot):
    chat.drop_events(451)
    root = await chat.say("root")
    for number in range(450):
        await chat.say(str(number), thread=root.thread)
    _, question = await bot.is_asked(thread=root.thread)
    said = await bot.platform.history(question.place, question, 0)
    assert [message.text for message in said] == ["root", *map(str, range(250, 450))]


async def test_a_new_question_has_no_history(chat, bot):
    await chat.say("unrelated", by="bob")
    _, question = await bot.is_asked()
    assert await bot.platform.history(question.place, question, 0) == []


async def test_what_was_said_while_away_is_found_as_it_would_have_been_heard(chat, bot):
    post, question = await bot.is_asked("before")
    await bot.platform.post(question.place, part("An answer"))
    dm = await bot.hears(await chat.say("an old DM", dm=True))
    theirs = await chat.say("people's own thread", by="bob")
    since = (await bot.hears(theirs)).sent_at
    chat.channel("secret", private=True)
    posts = [
        await chat.say("follow-up", thread=post.thread),
        await chat.say("in their thread", thread=theirs.thread, mention=True),
        await chat.say("new", mention=True, files={"a.txt": b"a"}),
        await chat.say("psst", channel="secret", mention=True),
        await chat.say("a new DM", dm=True),
        await chat.command("ask", "by command"),
    ]
    heard = {post.id: await bot.hears(post) for post in posts}
    await bot.platform.post(question.place, part("Another answer"))
    assert {message.id: message for message in await bot.missed(since, [question.place, dm.place])} == heard


async def test_catching_up_turns_pages_and_waits_out_faults(chat, bot):
    _, question = await bot.is_asked()
    chat.drop_events()
    for number in range(450):
        await chat.say(str(number), mention=True)
    chat.fail("history", status=429)
    chat.fail("history", status=503)
    missed = await bot.missed(question.sent_at)
    assert [message.text for message in missed] == [str(number) for number in range(450)]


async def test_a_known_thread_far_back_is_caught_up_and_a_lost_channel_is_skipped(chat, bot):
    post, question = await bot.is_asked()
    _, lost = await bot.is_asked(channel="old")
    chat.drop_events()
    for number in range(250):
        await chat.say(str(number))
    since = time.time() + 0.002
    await chat.until(lambda: time.time() > since + 0.002)
    await chat.say("still there?", thread=post.thread)
    chat.remove_channel("old")
    missed = await bot.missed(since, [lost.place, question.place])
    assert [(message.text, message.place) for message in missed] == [("still there?", question.place)]


async def test_a_download_stops_at_the_limit_whatever_size_was_claimed(bot):
    _, message = await bot.is_asked(files={"big.bin": b"x" * 1000})
    [file] = message.attachments
    assert (file.name, file.size) == ("big.bin", 1000)
    assert await bot.platform.download(file, 1000) == b"x" * 1000
    for claimed in (file, replace(file, size=1)):
        with pytest.raises(PermanentError, match=r"big\.bin is larger than the limit of 999"):
            await bot.platform.download(claimed, 999)


async def test_a_download_that_fails_for_now_is_a_passing_fault(chat, bot):
    _, message = await bot.is_asked(files={"a.txt": b"a"})
    chat.fail("download")
    with pytest.raises(TransientError):
        await bot.platform.download(message.attachments[0], 10)


async def test_a_profile_gives_groups_and_is_remembered(chat, bot):
    chat.person("ada", groups=("oncall",))
    _, message = await bot.is_asked(dm=True)
    profile = await bot.platform.profile(message.place, message.author)
    assert (profile.name, profile.groups, profile.workspaces) == (
        "ada",
        {chat.group_id("oncall")},
        {chat.workspace},
    )
    calls = chat.count("profile")
    assert await bot.platform.profile(message.place, message.author) == profile
    assert chat.count("profile") == calls


async def test_a_stranger_belongs_to_no_workspace(chat, bot):
    chat.person("eve", outsider=True)
    _, message = await bot.is_asked(by="eve", dm=True)
    assert (await bot.platform.profile(message.place, message.author)).workspaces == frozenset()


async def test_a_passing_fault_gives_no_profile_and_is_not_remembered(chat, bot):
    _, message = await bot.is_asked(dm=True)
    chat.fail("profile")
    with pytest.raises(TransientError):
        await bot.platform.profile(message.place, message.author)
    assert (await bot.platform.profile(message.place, message.author)).workspaces == {chat.workspace}


async def test_a_refused_token_stops_start_up_with_the_settings_name(chat):
    chat.revoke_token()
    with pytest.raises(SetupError, match=f"{chat.name.upper()}_BOT_TOKEN"):
        await adapter_for(chat).open()


async def test_the_doctor_passes_a_good_set_up_and_names_a_bad_token(chat):
    checks = await adapter_for(chat).diagnose()
    assert len(checks) > 2 and all(check.ok for check in checks)
    chat.revoke_token()
    first, *_ = await adapter_for(chat).diagnose()
    assert not first.ok and "_BOT_TOKEN" in first.detail
    assert chat.env[f"{chat.name.upper()}_BOT_TOKEN"] not in first.detail


async def test_the_doctor_says_when_the_platform_is_out_of_reach(chat):
    chat.fail("auth", times=5)
    first, *_ = await adapter_for(chat).diagnose()
    assert not first.ok and "_API_URL" in first.detail


@pytest.mark.parametrize("trait", ["guest", "deactivated"])
async def test_a_profile_tells_guests_and_people_who_are_gone(chat, bot, trait):
    _, message = await bot.is_asked()
    chat.person("ada", **{trait: True})
    profile = await bot.platform.profile(message.place, message.author)
    assert (profile.guest, profile.deactivated) == (trait == "guest", trait == "deactivated")


async def test_off_linux_a_connection_is_checked_against_the_systems_certificates(chat, monkeypatch):
    hosts = []

    def wrap_bio(context, *_, server_hostname, **__):
        hosts.append(server_hostname)
        raise ssl.SSLError("the fake speaks no TLS")

    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("truststore.SSLContext.wrap_bio", wrap_bio)
    chat.url = chat.url.replace("http", "https")
    system_certificates.cache_clear()
    try:
        await adapter_for(chat).diagnose()
    finally:
        system_certificates.cache_clear()
    assert set(hosts) == {"127.0.0.1"}
