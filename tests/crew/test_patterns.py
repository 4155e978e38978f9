from tests.fakes.model import call
from tests.patterns.scripts import EXAMPLES, Cast
from tests.rig.scripts import Held, on_both_databases


def example(crew, model, name, **scripts):
    crew.env["THREADCREW_SOULS"] = EXAMPLES / name
    model.script = Cast(EXAMPLES / name, **scripts)
    return model.script


def council(crew, model, pessimist):
    return example(
        crew,
        model,
        "router",
        orchestrator=[call("office", task="Move or stay?", handoff=True), "Hello again."],
        office=call("Route", member="council"),
        optimist="More room.",
        pessimist=pessimist,
        chair="Stay.",
    )


@on_both_databases
async def test_a_kill_inside_a_nested_group_repeats_only_the_call_in_flight(crew, chat, model):
    held = Held("More rent.")
    cast = council(crew, model, held)
    await crew.start(THREADCREW_LEASE_SECONDS=5)
    message = await chat.say("Move or stay?", mention=True)
    await chat.until(lambda: held.calls)

    await crew.restart(kill=True, THREADCREW_LEASE_SECONDS=5)
    held.release()

    assert (await crew.answer(message)).text == "Stay."
    assert cast.order == ["orchestrator", "office", "optimist", "pessimist", "pessimist", "chair"]


async def test_stop_ends_a_nested_group_and_the_thread_goes_on(crew, chat, model):
    held = Held("More rent.")
    cast = council(crew, model, held)
    await crew.start()
    message = await chat.say("Move or stay?", mention=True)
    await chat.until(lambda: held.calls)

    await chat.say("stop", thread=message.thread)
    await chat.until(lambda: "Stopped." in crew.texts(message.thread))
    held.release()
    await chat.say("Hello", thread=message.thread)

    await chat.until(lambda: "Hello again." in crew.texts(message.thread))
    assert "chair" not in cast.order


async def test_the_active_member_keeps_its_thread_across_a_restart_and_no_other_thread(crew, model):
    example(
        crew,
        model,
        "handoffs",
        orchestrator=[call("helpdesk", task="Charged twice", handoff=True), "The lead."],
        reception=["Handoff: billing"],
        billing=["Which invoice?", "Thank you."],
    )
    await crew.start()
    first = await crew.ask("I was charged twice")
    await crew.restart()

    assert (await crew.ask("The last one", thread=first.thread)).text == "Thank you."
    assert (await crew.ask("Hello")).text == "The lead."
