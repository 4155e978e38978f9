"""What only Slack does."""

import asyncio
import json
import logging
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from yarl import URL

from agents.seam import SetupError
from bot.platforms.interface import PermanentError, TransientError
from bot.platforms.slack.adapter import Slack
from bot.platforms.slack.files import may_see_token
from bot.platforms.slack.manifest import manifest, manifest_link
from bot.platforms.slack.text import escape, plain
from tests.fakes.slack import FakeSlack
from tests.fakes.slack.web_api import METHODS
from tests.platforms.worker import adapter_for, part


@pytest.fixture
async def chat():
    async with FakeSlack() as chat:
        chat.ack_seconds = 30
        yield chat


async def test_nothing_is_acknowledged_until_it_is_stored(chat, bot):
    storing, stored = asyncio.Event(), asyncio.Event()

    async def slowly(message):
        if message.text == "slow":
            storing.set()
            await stored.wait()

    bot.before_storing = slowly
    await chat.say("slow", dm=True)
    await storing.wait()
    await bot.hears(await chat.say("quick", by="bob", dm=True))
    await chat.until(lambda: chat.socket_mode.unacknowledged == 1)
    stored.set()
    await chat.until(lambda: chat.settled)
    assert bot.texts == ["quick", "slow"]


async def test_the_settings_in_the_environment_cause_no_second_sign_in_and_no_text_is_logged(
    chat, start, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG)
    for name, value in {**chat.env, "SLACK_CLIENT_ID": "1.2", "SLACK_CLIENT_SECRET": "unused"}.items():
        monkeypatch.setenv(name, value)
    bot = await start()
    _, question = await bot.is_asked("a secret plan")
    await bot.platform.post(question.place, part("a secret answer"))
    assert chat.count("auth") == 1
    assert "secret" not in caplog.text and "xoxb" not in caplog.text


async def test_system_messages_and_unknown_events_are_acknowledged_and_not_heard(chat, bot):
    await chat.say("has joined the channel", wire={"subtype": "channel_join"})
    chat.emit({"type": "app_home_opened", "user": chat.user_id("ada")})
    await chat.until(lambda: chat.settled)
    assert bot.texts == []


async def test_an_alert_made_of_blocks_becomes_text(chat, bot):
    blocks = [
        {"type": "header", "text": {"type": "plain_text", "text": "Disk full"}},
        {"type": "section", "fields": [{"type": "mrkdwn", "text": "Host: <https://ops.example/db1|db1>"}]},
        {"type": "context", "elements": [{"type": "mrkdwn", "text": "97% &gt; 90%"}]},
        {"type": "actions", "elements": [{"type": "button", "text": {"type": "plain_text", "text": "Ack"}}]},
    ]
    attachments = [{"title": "Runbook", "fields": [{"title": "Owner", "value": "ops"}], "fallback": "unused"}]
    alert = await chat.say("", by="pager", bot=True, wire={"blocks": blocks, "attachments": attachments})
    lines = ["Disk full", "Host: [db1](https://ops.example/db1)", "97% > 90%", "Runbook", "Owner: ops"]
    assert (await bot.hears(alert)).text.splitlines() == lines


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<@UCREW>: hi <@UBOB> in <#C1|ops> and <#C2>", "hi @UBOB in #ops and #C2"),
        ("<!here> <!subteam^S1|@oncall>", "@here @oncall"),
        ("print(<http://df.name|df.name>)", "print(df.name)"),
        (
            "<https://a.example/?x=1&amp;y=2> <mailto:a@b.example|a@b.example>",
            "https://a.example/?x=1&y=2 a@b.example",
        ),
    ],
)
def test_markup_reads_as_it_was_typed(markup, text):
    assert plain(markup, "UCREW", {}) == text


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["<", ">", "&", "&amp;", "&lt;", "@UCREW", "|", "!here", "a", " ", "\n"])).map(
        "".join
    )
)
def test_escaped_text_comes_back_unchanged(text):
    assert plain(escape(text), "UCREW", {}) == text.strip()


async def test_a_lone_app_mention_finds_out_whether_its_channel_is_private(chat, bot):
    chat.drop_events()
    chat.channel("secret", private=True)
    for channel, fails, private in [("general", 0, False), ("secret", 0, True), ("unknown", 1, True)]:
        chat.fail("channels", times=fails)
        post = await chat.say("hi", channel=channel, mention=True)
        chat.emit({**post.wire, "type": "app_mention", "channel": post.thread.channel})
        assert (await bot.hears(post)).place.private == private


async def test_a_thread_in_a_dm_is_its_own_conversation(chat, bot):
    root = await chat.say("hi", dm=True)
    reply = await bot.hears(await chat.say("aside", thread=replace(root.thread, id=root.id)))
    assert (reply.place.thread, reply.place.direct) == (root.id, True)


async def test_someone_from_another_organisation_is_marked(chat, bot):
    chat.person("eve", outsider=True)
    assert [(await bot.is_asked(by=name))[1].outsider for name in ("ada", "eve")] == [False, True]


async def test_crew_alone_asks_for_help(chat, bot):
    assert (await bot.hears(await chat.command("crew"))).text == "help"


async def test_crew_posts_one_root_although_the_response_was_lost(chat, bot):
    chat.fail("post", after=True)
    root = await chat.command("crew", "once")
    await chat.until(lambda: chat.settled)
    assert (list(bot.heard), chat.roots[chat.channel_id()]) == ([root.id], [root])


async def test_crew_where_the_bot_is_not_says_to_invite_it(chat, bot):
    chat.remove_channel()
    assert await chat.command("crew", "hello?") is None
    assert "/invite" in chat.notices[0]


async def test_the_native_status_is_used_and_its_stop_is_heard(chat, bot):
    chat.native_status = True
    post, question = await bot.is_asked()
    await bot.platform.busy(question.place, question, True)
    assert chat.busy == {post.thread} and not post.reactions
    await chat.press_native_stop(post.thread)
    await chat.until(lambda: len(bot.heard) == 2)
    stop = list(bot.heard.values())[-1]
    assert (stop.text, stop.place, stop.author, stop.mentions_bot) == (
        "stop",
        question.place,
        question.author,
        True,
    )


async def test_a_workspace_without_the_native_status_is_asked_once(chat, bot):
    _, question = await bot.is_asked()
    for on in (True, False, True):
        await bot.platform.busy(question.place, question, on)
    assert [call.method for call in chat.calls].count("agents.sessions.setStatus") == 1


async def test_without_the_optional_scopes_there_is_still_a_profile_and_a_catch_up(chat, bot):
    chat.withhold("users:read", "usergroups:read", "channels:read")
    post, question = await bot.is_asked()
    await chat.say("more", thread=post.thread)
    assert (await bot.platform.profile(question.place, question.author)).workspaces == {chat.workspace}
    assert [message.text for message in await bot.missed(question.sent_at, [question.place])] == ["more"]


async def test_a_profile_has_the_time_zone(chat, bot):
    chat.person("ada", timezone="Asia/Tokyo")
    _, question = await bot.is_asked()
    assert (await bot.platform.profile(question.place, question.author)).timezone == "Asia/Tokyo"


async def test_the_sign_in_page_is_not_taken_for_a_file(chat, bot):
    _, message = await bot.is_asked(files={"page.html": b"<p>mine</p>"})
    assert await bot.platform.download(message.attachments[0], 1000) == b"<p>mine</p>"
    chat.withhold("files:read")
    with pytest.raises(PermanentError, match="files:read"):
        await bot.platform.download(message.attachments[0], 1000)


async def test_a_file_that_arrives_as_its_id_alone_is_looked_up(chat, bot):
    stub = {"id": chat.keep_file("a.txt", b"shared")["id"], "file_access": "check_file_info"}
    _, message = await bot.is_asked(wire={"files": [stub]})
    assert await bot.platform.download(message.attachments[0], 100) == b"shared"


async def test_a_file_kept_elsewhere_is_not_fetched(bot):
    async with FakeSlack() as elsewhere:
        _, message = await bot.is_asked(files={"a.txt": b"a"})
        moved = replace(
            message.attachments[0], locator=elsewhere.keep_file("a.txt", b"a")["url_private_download"]
        )
        with pytest.raises(PermanentError, match="outside Slack"):
            await bot.platform.download(moved, 100)
        assert elsewhere.calls == []


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://files.slack.com/a", True),
        ("https://files.slack-gov.com/a", True),
        ("http://files.slack.com/a", False),
        ("https://notslack.com/a", False),
        ("https://files.slack.com.example/a", False),
        ("https://files.slack.com@other.example/a", False),
    ],
)
def test_the_token_is_for_slacks_hosts_only(url, allowed):
    assert may_see_token(URL(url), URL("https://slack.com/api/")) == allowed


async def test_a_burst_in_one_channel_is_put_off(chat, bot):
    _, question = await bot.is_asked()
    chat.rate_limits = True
    with pytest.raises(TransientError) as fault:
        for _ in range(50):
            await bot.platform.post(question.place, part("Hi"))
    assert fault.value.retry_after >= 1


async def test_a_socket_that_fails_to_open_is_tried_again(chat, start):
    chat.fail("connect", status=500)
    assert (await start()).platform.connected


async def test_a_wrong_app_token_is_named_by_start_up_and_by_the_doctor(chat, bot):
    slack = Slack(chat.env["SLACK_BOT_TOKEN"], "xapp-wrong", chat.env["SLACK_API_URL"])
    assert [check.name for check in await slack.diagnose() if not check.ok] == ["Slack app token"]
    await slack.open()
    with pytest.raises(SetupError, match="SLACK_APP_TOKEN"):
        await slack.listen(bot)
    await slack.close()


async def test_the_doctor_names_each_missing_scope(chat):
    chat.withhold("files:read", "im:history", "assistant:write")
    failed = [check for check in await adapter_for(chat).diagnose() if not check.ok]
    assert [check.name for check in failed] == ["Slack scope files:read", "Slack scope im:history"]
    assert "reinstall" in failed[0].detail


def test_the_link_carries_a_manifest_with_the_scope_of_every_call():
    carried = json.loads(URL(manifest_link()).query["manifest_json"])
    needed = {scope for _, scope, _ in METHODS.values()} - {None, "connections:write"}
    assert carried == manifest() and needed <= set(carried["oauth_config"]["scopes"]["bot"])
