"""Channel files and edits, in a running bot."""

import pytest

from tests.fakes.model import call
from tests.rig.deployment import eventually
from tests.rig.scripts import relay, team

HELPER = "---\ndescription: Answers about the office.\ntools: [researcher]\n---\nYou are the helper."


@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_a_saved_file_applies_to_the_next_turn_and_a_broken_one_to_none(crew, chat, model):
    def save(keys, body):
        (crew.folder / "channels").mkdir(exist_ok=True)
        (crew.folder / "channels/office.md").write_text(
            f"---\nid: {chat.channel('general').id}\n{keys}\n---\n{body}"
        )

    def instructions():
        return [request.messages[0]["content"] for request in model.requests]

    crew.constants["agents.reload.live_team.POLL_SECONDS"] = 0.05
    await crew.start()
    thread = (await chat.say("Hello", mention=True)).thread
    await chat.until(lambda: crew.answers(thread))

    model.requests.clear()
    model.script = team(other=[call("researcher", task="Look", handoff=True), relay], researcher="Upstairs.")
    crew.soul("helper", HELPER)
    save("lead: helper", "The office is in Oslo.")
    assert (await crew.ask("Where is the printer?", thread=thread, mention=True)).text.startswith("Upstairs.")
    lead, specialist = instructions()
    assert lead.startswith("You are the helper.")
    assert "The office is in Oslo." in lead
    assert "The office is in Oslo." in specialist

    save("lead: helpr", "The office is in Bergen.")
    await eventually(lambda: "office.md:3: unknown soul `helpr`" in crew.log)
    await crew.ask("And the scanner?")
    assert instructions()[2] == lead
    assert crew.log.count("unknown soul") == 1


@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_doctor_looks_the_ids_up(crew, chat, tavily):
    nowhere, nobody = ("C0NOWHERE", "U0NOBODY") if chat.name == "slack" else ("404", "405")
    files = {
        "good": f"id: {chat.channel('general').id}",
        "typo": f"id: {nowhere}",
        "alerts": f"id: {chat.channel('alerts').id}\nbots: {nobody}\nowner: {nobody}",
    }
    (crew.folder / "channels").mkdir()
    for name, keys in files.items():
        (crew.folder / f"channels/{name}.md").write_text(f"---\n{keys}\n---")

    doctor = await crew.cli("doctor", THREADCREW_SANDBOX="none")

    part = f"channels on {chat.name.title()}"
    assert f"ok    {part}: #general\n" in doctor.out
    assert f"warn  {part}: typo.md: {nowhere} is no channel" in doctor.out
    assert f"warn  {part}: alerts.md: its owner, {nobody}, is nobody" in doctor.out
