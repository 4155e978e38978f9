"""The main job against services that are as strict as the real ones."""

import re

from tests.fakes.model import call
from tests.fakes.tavily import result
from tests.models.samples import pictures_in
from tests.platforms.driver import screenshot
from tests.rig.scripts import on_both_platforms, requests_of, team

GUIDE = "https://example.com/capacity"
TABLE = [["host", "cpu"], ["db1", 97], ["db2", 41]]


def colours(request):
    pixels = [image.convert("RGB").getpixel((0, 0)) for image in pictures_in(request)]
    return ["red" if red > blue else "blue" for red, _, blue in pixels]


def average_the_pasted_cells(request):
    loads = re.findall(r"db\d\W+(\d+)", request.text)[:2]
    return call("execute", command=f"python -c 'print(({' + '.join(loads)}) // 2)'")


@on_both_platforms
async def test_a_table_and_two_screenshots_go_through_the_team_to_a_checked_answer(crew, model, tavily):
    crew.env |= {
        "THREADCREW_MODEL": "",
        "OPENROUTER_API_KEY": "sk-or-the-key",
        "OPENROUTER_API_BASE": model.url,
    }
    tavily.script = [result(GUIDE, "Keep a database host below 80% CPU.", "Capacity")]
    answer = f"The mean load is 69, and [the guide]({GUIDE}) says to stay below {{}}% CPU."
    model.reasoning = "claude"
    model.script = team(
        orchestrator=lambda request: (
            answer.format(80)
            if "failed the evidence check" in request.asked
            else [
                call("researcher", task="Find the safe CPU load"),
                call("coder", task="Average the pasted loads"),
                answer.format(73),
            ][len(request.results)]
        ),
        researcher=[call("web_search", query="safe CPU load"), f"Stay [below 80% CPU]({GUIDE})."],
        coder=[average_the_pasted_cells, "Status: done\n\nThe mean load is 69."],
    )
    await crew.start()

    files = [("image.png", screenshot("red")), ("image.png", screenshot("blue", "JPEG", (4000, 3000)))]
    first = await crew.ask("Are these hosts overloaded?", table=TABLE, files=files)

    assert "The mean load is 69" in first.text and "below 80% CPU" in first.text
    assert GUIDE in first.raw and "unverified" not in first.text
    assert "69" in requests_of(model, "coder")[-1].results[0]
    assert [len(requests_of(model, soul)) for soul in ("orchestrator", "researcher", "coder")] == [4, 2, 2]
    for request in model.requests:
        assert request.body["stream"] and request.body["max_tokens"]
        assert colours(request) == ["red", "blue"]
        assert all(m["reasoning_details"] for m in request.messages if m["role"] == "assistant")

    model.script = lambda request: "db1." if re.search(r"db1\W+97", request.text) else "I do not know."
    follow_up = await crew.ask("Which host was the busiest?", thread=first.thread)

    assert follow_up.text == "db1."
    assert "The mean load is 69" in model.requests[-1].text
    assert colours(model.requests[-1]) == ["red", "blue"]
    assert model.take_refusals() == []
