"""The questions that a team first asks of a colleague."""

import re
import time

from tests.fakes.model import call
from tests.rig.scripts import on_both_platforms, team

DAY = 24 * 3600


def citing(words, sentence):
    """Answer with a link to the message that holds these words."""

    def answer(request):
        link = re.search(rf"(https://\S+).*\n .*{words}", request.results[-1])[1]
        return sentence.format(link)

    return answer


@on_both_platforms
async def test_the_bot_answers_from_the_channels_that_its_readers_may_see(crew, chat, model):
    crew.constants["bot.index.indexer.START_SECONDS"] = 0
    now = time.time()
    chat.channel("board", private=True)
    secret = await chat.say("Hosting is really 99 euros", by="bob", channel="board", at=now - 5 * DAY)
    root = await chat.say("Where do we move the hosting?", by="bob", at=now - 4 * DAY)
    reply = await chat.say(
        "Hosting goes to Hetzner, 420 euros a month", by="carol", thread=root.thread, at=now - 3 * DAY
    )
    await crew.start()
    await chat.say("p99 of db7.prod is over 900 ms", by="bob")
    while "complete" not in (await crew.cli("index")).out.replace("incomplete", ""):
        assert time.time() < now + 60

    async def ask(text, *steps, **where):
        model.script = team(orchestrator=list(steps))
        posted = (await crew.ask(text, **where)).text
        assert "unverified" not in posted
        return posted

    await ask("What does the message above mean?", "The database db7.prod is slow: over 900 ms.")
    assert "p99 of db7.prod" in model.requests[-1].text

    decision = citing("Hetzner", "We move to Hetzner, at [420 euros a month]({}).")
    search = call("search_chat", query="hosting", channel="#general", after="8 days ago")
    posted = await ask("What did we decide in #general last week?", search, decision, channel="random")
    assert re.search(r"Sources.*carol in .?#general, \d+ \w+ \d{4}", posted, re.IGNORECASE)

    links = [chat.permalink(secret), chat.permalink(reply)]
    await ask(f"Explain {' and '.join(links)}", [call("read_chat", target=link) for link in links], decision)
    assert "cannot be read from here" in model.requests[-1].results[0]

    posted = await ask("Summarise this channel's week", call("read_chat", target="here"), decision)
    assert re.search(r"✓ Read: .?#general, \d+ messages from", posted)
    assert not any("99 euros" in request.text for request in model.requests)
