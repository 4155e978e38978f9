"""From a post that someone points at to its trace."""

import json

from tests.crew.test_triggers import alerts_from_pager
from tests.rig.scripts import everywhere


@everywhere
async def test_a_link_finds_an_alerts_trace_and_scripts_keep_their_columns(crew, chat, model):
    alerts_from_pager(crew, chat)
    model.script = lambda _: "Seen."
    await crew.start()
    alert = await chat.say("Disk full", by="pager", bot=True)
    answer, private = await crew.answer(alert), await crew.ask("Hello", dm=True)
    await crew.idle()

    shown = (await crew.cli("threads", "show", chat.permalink(answer))).out
    assert "(an alert from pager" in shown and "> Disk full" in shown
    assert shown == (await crew.cli("threads", "show", chat.permalink(alert))).out
    direct = json.loads((await crew.cli("threads", "show", chat.permalink(private), "--json")).out)
    assert [(turn["request"], turn["cause"]) for turn in direct["turns"]] == [("Hello", "asked")]

    [_, row] = (await crew.cli("threads", "--channel", "dm")).out.splitlines()
    assert (row.split()[0], *row.split()[3:5], row.split()[-1]) == (
        direct["id"],
        "1",
        direct["place"],
        "Hello",
    )
    row = (await crew.cli("usage", "--by", "person")).out.splitlines()[-1].split()
    assert (*row[:2], row[-1]) == (f"{chat.name}:{chat.user_id('ada')}", "2", "ada")
