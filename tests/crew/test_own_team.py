"""What an operator can change with SOUL.md files."""

import sys

import pytest

from tests.fakes.model import call
from tests.rig.deployment import eventually
from tests.rig.ops import ops
from tests.rig.scripts import Held, on_both_platforms, relay, team


@on_both_platforms
async def test_a_tool_that_needs_approval_shows_the_call_and_waits(crew, chat, model, deploys):
    ops(crew, "needs_approval: [deploy]")
    await crew.start()

    question = await crew.ask("Deploy")
    assert question.buttons == ["Approve", "Deny"]
    assert "version: v2" in question.text
    assert deploys() == []

    await chat.press(question, "Approve")
    answer = await crew.answer(question, 2)
    assert deploys() == ["v2"]
    assert "https://example.com/deploys/7" in answer.raw
    assert crew.env["OPENAI_API_KEY"] not in model.requests[-1].text


@pytest.mark.parametrize("reply", ["Deny", "yes but use v3"])
async def test_anything_but_approval_is_a_denial(crew, deploys, reply):
    ops(crew, "needs_approval: [deploy]")
    await crew.start()
    question = await crew.ask("Deploy")

    assert "did not approve" in (await crew.ask(reply, thread=question.thread)).text
    assert deploys() == []


async def test_an_approved_call_that_a_crash_cut_short_is_asked_for_again(crew, chat, deploys):
    ops(crew, "needs_approval: [deploy]")
    (crew.folder / "slow").touch()
    process = await crew.start()
    question = await crew.ask("Deploy")
    await chat.press(question, "Approve")
    await eventually(deploys)
    await process.kill()
    (crew.folder / "slow").unlink()
    await crew.start()

    again = await crew.answer(question, 2)
    assert "may already have happened" in again.text
    assert deploys() == ["v2"]

    assert "Deployed v2" in (await crew.ask("approve", thread=question.thread)).text
    assert deploys() == ["v2", "v2"]


async def test_an_admin_only_tool_is_hidden_from_others_and_refused(crew, chat, model, deploys):
    ops(crew, "admin_only: [deploy]")
    await crew.start(THREADCREW_ADMINS=chat.user_id("root"))

    assert "no such tool" in (await crew.ask("Deploy")).text
    assert not any("deploy" in request.tools for request in model.requests)
    assert deploys() == []

    assert "Deployed" in (await crew.ask("Deploy", by="root")).text


@on_both_platforms
async def test_a_soul_can_be_kept_for_a_group(crew, chat, model):
    chat.person("sam", groups=("sre",))
    ops(crew, f"allow: ['{chat.group_id('sre')}']")
    await crew.start()

    await crew.ask("Hello")
    await crew.ask("Hello", by="sam")

    assert ["ops" in request.tools for request in model.requests] == [False, True]


async def test_a_channel_has_its_own_lead_and_its_own_souls(crew, chat, model):
    crew.soul(
        "desk",
        f"---\ndescription: Helps.\nchannels: [{chat.channel_id('support')}]\ntools: [researcher]\n---\nHelp.",
    )
    await crew.start()

    await crew.ask("Hello", channel="support")
    await crew.ask("Hello")

    there, elsewhere = model.requests
    assert (there.system[:5], there.tools) == ("Help.", ["researcher"])
    assert "desk" not in elsewhere.tools
    assert "coder" not in (await crew.ask("help", channel="support")).text


async def test_an_mcp_server_that_is_down_disables_only_its_own_tools(crew, model):
    servers = f"  time: {{command: {sys.executable}, args: [-m, mcp_server_time]}}"
    servers += "\n  gone: {command: no-such-program}"
    crew.soul("orchestrator", f"---\ndescription: Leads.\nmcp:\n{servers}\n---\nTell the time.")
    convert = call("time__convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo")
    model.script = lambda r: relay(r) or (convert if convert.name in r.tools else "Not up yet.")
    await crew.start()

    while (answer := await crew.ask("Noon in Tokyo?")).text == "Not up yet.":
        assert len(model.requests) < 2000

    assert "21:00" in answer.text


async def test_a_skill_is_loaded_only_when_it_is_asked_for(crew, model):
    crew.soul("orchestrator", "---\ndescription: Leads.\n---\nTalk.")
    skill = crew.folder / "souls/orchestrator/skills/haiku"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: haiku\ndescription: Short verse.\n---\nFive, seven, five.")
    model.script = team(other=[call("load_skill", name="haiku"), relay])
    await crew.start()

    assert "Five, seven, five." in (await crew.ask("A haiku")).text
    assert "Five, seven" not in str(model.requests[0].body)


async def test_an_ok_written_before_the_call_was_shown_approves_nothing(crew, chat, model, deploys):
    ops(crew, "needs_approval: [deploy]")
    held = Held(call("deploy", version="v2"))
    model.script = team(orchestrator=call("ops", task="Deploy", handoff=True), other=held)
    await crew.start()
    message = await chat.say("Deploy", mention=True)
    await chat.until(lambda: held.calls)
    await chat.say("ok", thread=message.thread)
    await crew.stored(2)

    held.release()
    await crew.idle()

    assert (await crew.answer(message)).buttons == ["Approve", "Deny"]
    assert deploys() == []


@pytest.mark.parametrize("kind", ["def", "async def"])
async def test_a_tool_that_exits_fails_alone(crew, model, kind):
    code = f'{kind} leave() -> str:\n    """Exits."""\n    raise SystemExit(2)\n'
    crew.soul("orchestrator", "---\ndescription: Leads.\n---\nTalk.", tools_py=code)
    model.script = team(other=[call("leave"), relay])
    await crew.start()

    assert "leave exited with 2" in (await crew.ask("Go")).text
