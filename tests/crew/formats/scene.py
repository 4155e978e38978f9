"""The work that each format's `busy` dump holds, and the bot that was killed in the middle of it."""

import json

from tests.fakes.model import call
from tests.fakes.tavily import result
from tests.rig.scripts import Held, relay, team

OWLS = "https://example.com/owls"
DEPLOY = '''
def deploy(version: str) -> str:
    """Deploys a version."""
    return f"Deployed {version}."
'''
LONG = "\n\n".join(f"Part{n} " + "word " * 380 for n in range(3))


def cast(crew, model, tavily, researchers_answer):
    crew.soul("ops", "---\ndescription: Deploys.\nneeds_approval: [deploy]\n---\nDeploy.", tools_py=DEPLOY)
    tavily.script = [result(OWLS, "An owl turns its head 270 degrees.")]
    leads = {
        "Owls": lambda r: relay(r) or call("researcher", task="Owls", handoff=True),
        "drink": lambda r: relay(r) or call("ask_user", question="Which?", options=["Tea", "Coffee"]),
        "Deploy": lambda _: call("ops", task="Deploy", handoff=True),
        "Write": lambda _: call("coder", task="Write", handoff=True),
        "Every": lambda r: relay(r) or call("schedule", cron="0 0 29 2 *", request="Leap"),
    }
    model.script = team(
        orchestrator=lambda r: next(
            (lead(r) for word, lead in leads.items() if f"ada: {word}" in r.text), "OK"
        ),
        researcher=lambda r: (
            researchers_answer(r) if r.results or "270" in r.text else call("web_search", query="owls")
        ),
        coder=[call("write_file", file_path="out/a.csv", content="a,b"), LONG],
        other=[call("deploy", version="v2"), relay],
    )


async def play(crew, chat, model, tavily):
    """Returns the channel's messages as JSON."""
    held = Held("Never sent.")
    cast(crew, model, tavily, held)
    process = await crew.start()
    for text in ("drink?", "Deploy", "Every leap day"):
        await crew.ask(text)
    owls = await chat.say("Owls?", mention=True)
    await chat.until(lambda: held.calls and chat.posts(owls.thread))
    await chat.say("In degrees, please", thread=owls.thread)
    await chat.say("Hello", by="bob", thread=owls.thread, mention=True)
    hold = chat.hold("post", containing="Part1")
    await chat.say("Write", mention=True)
    await hold.landed.wait()
    await chat.until(lambda: chat.settled)
    await process.kill()
    held.release()
    keys = ("ts", "thread_ts", "user", "team", "bot_id", "text", "blocks", "metadata")
    wires = [{key: post.wire[key] for key in keys if key in post.wire} for post in chat.messages.values()]
    return "[\n" + ",\n".join(map(json.dumps, wires)) + "\n]\n"
