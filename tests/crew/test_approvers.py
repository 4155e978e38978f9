from tests.fakes.model import call
from tests.rig.deployment import eventually
from tests.rig.ops import ops
from tests.rig.scripts import on_both_platforms, relay, team


@on_both_platforms
async def test_only_a_named_colleague_can_approve(crew, chat, deploys):
    chat.person("sam", groups=("sre",))
    chat.person("kim")
    chat.person("lee")
    ops(crew, f"needs_approval: [deploy]\napprovers: [{chat.user_id('kim')}, {chat.group_id('sre')}]")
    await crew.start()

    question = await crew.ask("Deploy", by="kim")
    assert "Waiting for someone in sre to press" in question.text.replace("*", "")
    assert not question.notified
    await chat.press(question, "Approve", by="kim")
    await chat.press(question, "Approve", by="lee")
    await crew.idle()
    assert deploys() == []

    await chat.press(question, "Approve", by="sam")
    assert await eventually(deploys) == ["v2"]

    assert "Waiting for kim or someone" in (await crew.ask("Deploy", by="lee")).text.replace("*", "").replace(
        "Kim", "kim"
    )


@on_both_platforms
async def test_the_people_who_can_approve_are_pinged_once_and_no_group_is(crew, chat, model, deploys):
    people = ["kim", "lee", "max", "noa", "oli", "pat"]
    chat.person("sam", groups=("sre",))
    for name in people:
        chat.person(name)
    approvers = ", ".join([chat.group_id("sre"), "admins", *map(chat.user_id, ["ada", *people])])
    ops(crew, f"needs_approval: [deploy]\napprovers: [{approvers}]")
    await crew.start()

    question = await crew.ask("Deploy")
    assert question.notified == set(people[:5]) and "Approve" in question.buttons
    await chat.press(question, "Approve", by="pat")
    assert not (await crew.answer(question, 2)).notified
    assert deploys() == ["v2"]
    await chat.until(lambda: not question.buttons)
    assert all(chat.user_id(name) in question.raw for name in people[:5])

    # These fill a message on Discord, which leaves no room for five mentions.
    for length in (1_900, 6_000):
        model.script = team(
            orchestrator=call("ops", task="Deploy", handoff=True),
            other=[call("deploy", version="v " * (length // 2)), relay],
        )
        thread = (await crew.ask("Deploy a long one")).thread
        await crew.idle()
        first, *rest = crew.answers(thread)
        assert first.notified == set(people[:5])
        assert "Approve" in rest[-1].buttons and not any(post.notified for post in rest)
