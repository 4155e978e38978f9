"""Following a conversation: silence, edits, steering, a teammate's reply, and who is pinged."""

from tests.fakes.model import call
from tests.rig.scripts import Held, echo, everywhere, on_both_platforms, relay, requests_of, team

SILENT = call("stay_silent")


@on_both_platforms
async def test_thanks_gets_a_reaction_and_no_post_however_slow_the_model(crew, chat, model):
    thinking = Held(SILENT)
    model.script = lambda request: thinking(request) if "thanks" in request.asked else "Paris."
    crew.constants |= {"bot.posting.status.SIGN_SECONDS": 0.2, "bot.posting.status.MESSAGE_SECONDS": 0.2}
    await crew.start()
    answer = await crew.ask("The capital of France?")
    await chat.until(lambda: not chat.busy)
    before = len(chat.posts(answer.thread))

    thanks = await chat.say("thanks!", thread=answer.thread)
    await chat.until(lambda: thinking.calls and chat.busy)
    thinking.release()

    await chat.until(lambda: chat.reactions(thanks) and not chat.busy)
    await crew.idle()
    assert list(chat.reactions(thanks)) == ["👍"] and len(chat.posts(answer.thread)) == before
    assert ["stay_silent" in request.tools for request in model.requests] == [False, True]
    assert (await crew.ask("And again?", thread=answer.thread)).text == "Paris."


@on_both_platforms
async def test_the_status_of_a_turn_that_works_and_stays_silent_says_so_plainly(crew, chat, model):
    thinking = Held(SILENT)

    def script(request):
        if "stay_silent" not in request.tools:
            return "Paris."
        return thinking(request) if request.results else call("search_chat", query="Paris")

    model.script = script
    await crew.start()
    thread = (await crew.ask("The capital of France?")).thread
    await chat.until(lambda: not chat.busy and not any(post.buttons for post in chat.posts(thread)))
    await chat.say("as we said", thread=thread)
    await chat.until(lambda: thinking.calls and "Stop" in chat.posts(thread)[-1].buttons)
    thinking.release()

    await chat.until(lambda: not chat.posts(thread)[-1].buttons)
    assert "nothing to add · " in chat.posts(thread)[-1].text


async def test_a_mention_that_joins_a_silent_turn_still_gets_a_post(crew, chat, model):
    thinking = Held("You are welcome.")

    def script(request):
        if "stay_silent" not in request.tools:
            return echo(request)
        return SILENT if "one more" in request.text else thinking(request)

    model.script = script
    await crew.start()
    thread = (await crew.ask("Hello")).thread
    await chat.say("thanks", thread=thread)
    await chat.until(lambda: thinking.calls)

    mention = await chat.say("one more thing", thread=thread, mention=True)
    await chat.until(lambda: chat.reactions(mention))
    thinking.release()

    assert "one more thing" in (await crew.answer(mention, 2)).text
    assert model.requests[-1].text.count("one more thing") == 1


@everywhere
async def test_an_edit_steers_and_later_turns_read_the_thread_as_it_stands(crew, chat, model):
    first = Held("Sales of 2024.")
    model.script = lambda request: first(request) if "2024" in request.asked else "Done."
    await crew.start()
    question = await chat.say("Sum up 2024", mention=True)
    await chat.until(lambda: first.calls)

    await chat.edit(question, f"<@{chat.bot_id}> Sum up 2025")
    assert list(await chat.until(lambda: chat.reactions(question))) == ["👌"]
    first.release()

    assert (await crew.answer(question)).text == "Done."
    assert "Sum up 2025" in model.requests[-1].asked
    thread = question.thread
    typo, secret = [await chat.say(text, by="bob", thread=thread) for text in ("It is Teusday", "hunter2")]
    follow_up = await chat.say("Also the margins", thread=thread)
    await crew.answer(question, 2)
    await chat.edit(typo, "It is Wednesday")
    await chat.delete(secret)
    await chat.delete(follow_up)
    await crew.decided(8)
    await crew.ask("Go on", thread=thread)
    prompt = model.requests[-1].text
    assert prompt.count("Sum up 2025") == 1 and "bob: It is Wednesday" in prompt
    assert not any(gone in prompt for gone in ("Sum up 2024", "Teusday", "hunter2", "margins", "edited"))
    assert len(crew.answers(thread)) == 3


async def test_a_teammate_answers_and_the_turn_sees_the_thread_in_order(crew, chat, model):
    model.script = team(orchestrator=lambda r: relay(r) or call("ask_user", question="Which region?"))
    await crew.start()
    question = await crew.ask("Price it")

    await chat.say("We left the US last year", by="cy", thread=question.thread)
    answer = await crew.ask("EU", by="bob", thread=question.thread, mention=True)

    assert answer.text.index("cy: We left the US") < answer.text.index("bob: EU")
    assert len(requests_of(model, "orchestrator")) == 2
    await crew.idle()
    assert set(crew.sql("SELECT person FROM crew_usage")) == {(f"slack:{chat.user_id('ada')}",)}


@on_both_platforms
async def test_a_long_turn_pings_its_requester_alone_when_it_asks_and_when_it_ends(crew, chat, model):
    everyone = f"Over to {chat.tag('bob')} and @everyone."
    model.script = lambda request: everyone if request.results else call("ask_user", question="Which?")
    crew.constants["bot.turns.exit.NOTIFY_AFTER_SECONDS"] = -60
    await crew.start()

    question = await crew.ask("Go")
    answer = await crew.ask("That one", thread=question.thread)
    listing = await crew.ask("help", thread=question.thread)

    assert (question.notified, answer.notified, listing.notified) == ({"ada"}, {"ada"}, set())
    assert "Remind me in 20 minutes" in listing.text
