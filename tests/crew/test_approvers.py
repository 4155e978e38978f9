from tests.rig.deployment import eventually
from tests.rig.ops import ops
from tests.rig.scripts import on_both_platforms


@on_both_platforms
async def test_only_a_named_colleague_can_approve(crew, chat, deploys):
    chat.person("sam", groups=("sre",))
    chat.person("kim")
    chat.person("lee")
    ops(crew, f"needs_approval: [deploy]\napprovers: [{chat.user_id('kim')}, {chat.group_id('sre')}]")
    await crew.start()

    question = await crew.ask("Deploy", by="kim")
    assert "Waiting for someone in sre to press" in question.text.replace("*", "")
    await chat.press(question, "Approve", by="kim")
    await chat.press(question, "Approve", by="lee")
    await crew.idle()
    assert deploys() == []

    await chat.press(question, "Approve", by="sam")
    assert await eventually(deploys) == ["v2"]

    assert "Waiting for kim or someone" in (await crew.ask("Deploy", by="lee")).text.replace("*", "").replace(
        "Kim", "kim"
    )
