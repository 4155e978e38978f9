import json

from tests.fakes.model import call
from tests.fakes.tavily import result
from tests.rig.scripts import (
    NO_SOURCE,
    Held,
    echo,
    everywhere,
    lines_of,
    on_both_platforms,
    relay,
    requests_of,
    team,
)

RELEASES = "https://example.com/langgraph/releases"
QUICKSORT = """\
#include <algorithm>
#include <iostream>
#include <vector>
void sort(std::vector<int>::iterator a, std::vector<int>::iterator b) {
  if (b - a < 2) return;
  int pivot = *a;
  auto low = std::partition(a, b, [=](int x) { return x < pivot; });
  auto high = std::partition(low, b, [=](int x) { return x == pivot; });
  ::sort(a, low);
  ::sort(high, b);
}
int main() {
  std::vector<int> v{3, 1, 2};
  ::sort(v.begin(), v.end());
  for (int x : v) std::cout << x << ';';
}
"""


@everywhere
async def test_a_thread_remembers_across_a_restart_and_another_thread_does_not(crew, model):
    await crew.start()
    first = await crew.ask("My name is Lovelace")
    await crew.restart()

    await crew.ask("What is my name?", thread=first.thread)
    assert "My name is Lovelace" in model.requests[-1].text

    await crew.ask("What is my name?")
    assert "Lovelace" not in model.requests[-1].text
    assert len(model.requests) == 3


@everywhere
async def test_a_research_question_reaches_tavily_and_comes_back_with_links(crew, model, tavily):
    tavily.script = [result(RELEASES, "LangGraph 1.3.6 is the latest release.", "Releases")]
    model.script = team(
        orchestrator=call("researcher", task="Find the latest LangGraph", handoff=True),
        researcher=[call("web_search", query="latest LangGraph"), f"It is [1.3.6]({RELEASES})."],
    )
    await crew.start()

    answer = await crew.ask("What is the latest LangGraph?")

    assert RELEASES in answer.raw
    assert "unverified" not in answer.text
    [search] = tavily.requests
    assert (search["query"], search["max_results"], search["search_depth"]) == (
        "latest LangGraph",
        5,
        "advanced",
    )
    assert len(model.requests) == 3


@everywhere
async def test_cpp_is_compiled_and_run_and_a_first_failure_is_repaired(crew, model):
    build = call("execute", command="g++ sort.cpp -o sort && ./sort")
    model.script = team(
        orchestrator=call("coder", task="QuickSort in C++", handoff=True),
        coder=[
            call("write_file", file_path="sort.cpp", content=QUICKSORT.replace("int pivot", "itn pivot")),
            build,
            call("edit_file", file_path="sort.cpp", old_string="itn pivot", new_string="int pivot"),
            build,
            f"Status: done\n\nIt compiled and ran.\n\n```cpp\n{QUICKSORT}```",
        ],
    )
    await crew.start()

    answer = await crew.ask("QuickSort in C++")
    await crew.idle()

    _, failed, _, passed = model.requests[-1].results
    assert "itn" in failed
    assert "1;2;3;" in passed
    text = "\n".join(crew.texts(answer.thread))
    assert "#include <vector>" in text
    assert "exit 0" in text
    assert "unverified" not in text
    assert "g++" in requests_of(model, "coder")[0].system


@everywhere
async def test_the_coder_receives_the_researchers_result(crew, model, tavily):
    tavily.script = [result(RELEASES, "LangGraph 1.3.6 is the latest release.")]
    model.script = team(
        orchestrator=[
            call("researcher", task="Find the latest LangGraph version"),
            lambda request: call("coder", task=f"Print this version: {request.results[0]}", handoff=True),
        ],
        researcher=[call("web_search", query="LangGraph version"), f"It is [1.3.6]({RELEASES})."],
        coder=[call("execute", command="python -c 'print(\"1.3.6\")'"), "Status: done"],
    )
    await crew.start()

    answer = await crew.ask("Find the latest LangGraph version, then print it in Python")

    assert "1.3.6" in requests_of(model, "coder")[0].asked
    assert "exit 0" in answer.text


@everywhere
async def test_a_question_back_is_answered_after_a_restart(crew, model):
    model.script = team(orchestrator=[call("ask_user", question="Make what better?"), relay])
    await crew.start()
    question = await crew.ask("Make it better")
    assert question.text == "Make what better?"
    await crew.restart()

    answer = await crew.ask("The login page", thread=question.thread)

    assert answer.text == "The login page"
    assert len(model.requests) == 2


@everywhere
async def test_two_delegations_in_one_step_run_side_by_side(crew, chat, model):
    found, made = Held("Found."), Held("Made.")
    both = [call("researcher", task="Find", handoff=True), call("coder", task="Make", handoff=True)]
    model.script = team(orchestrator=[both, relay], researcher=found, coder=made)
    await crew.start()

    message = await chat.say("Do two things", mention=True)
    await chat.until(lambda: found.calls and made.calls)
    found.release()
    made.release()

    assert lines_of(await crew.answer(message)) == ["Found.", "Made.", NO_SOURCE]


@on_both_platforms
async def test_a_dm_needs_no_mention_and_new_starts_it_afresh(crew, model):
    model.script = echo
    await crew.start()
    await crew.ask("I like tea", dm=True)
    await crew.ask("And cake", dm=True)
    assert "I like tea" in model.requests[-1].text

    assert "afresh" in (await crew.ask("new", dm=True)).text
    await crew.ask("What do I like?", dm=True)

    assert "I like tea" not in model.requests[-1].text


async def test_a_blocked_specialist_is_not_handed_off_and_the_orchestrator_asks(crew, model):
    model.script = team(
        orchestrator=[
            call("coder", task="Plot it", handoff=True),
            lambda request: call("ask_user", question=request.results[0].splitlines()[-1]),
        ],
        coder="**Status:** blocked\n\nWhich file holds the data?",
    )
    await crew.start()

    assert (await crew.ask("Plot it")).text == "Which file holds the data?"


async def test_a_specialist_gets_the_conversation_and_its_own_earlier_results(crew, model):
    model.script = team(
        orchestrator=[call("coder", task="Work"), "Done."], coder="The password file is empty."
    )
    await crew.start()
    first = await crew.ask("We use tabs")
    await crew.ask("Again", thread=first.thread)

    again = requests_of(model, "coder")[1].text
    assert "We use tabs" in again
    assert "The password file is empty." in again


async def test_threads_do_not_see_each_others_files(crew, model):
    model.script = team(
        orchestrator=lambda request: call("coder", task=request.asked.partition(": ")[2], handoff=True),
        coder=[lambda request: call("execute", command=request.asked), "Status: done"],
    )
    await crew.start()
    first = await crew.ask("echo plans > note.txt")

    assert "exit 1" in (await crew.ask("cat note.txt")).text
    assert "exit 0" in (await crew.ask("cat note.txt", thread=first.thread)).text


async def test_each_soul_can_have_its_own_model(crew, model):
    crew.soul("poet", "---\ndescription: Writes verse.\nmodel: openai:lyrical\ntemperature: 1.5\n---\nRhyme.")
    model.script = team(orchestrator=call("poet", task="An ode", handoff=True), other="O thread!")
    await crew.start()

    assert (await crew.ask("An ode, please")).text == "O thread!"
    assert [(r.model, r.body.get("temperature")) for r in model.requests] == [
        ("scripted", None),
        ("lyrical", 1.5),
    ]


async def test_small_talk_is_one_call_with_a_short_prompt_that_starts_the_same_each_time(crew, model):
    await crew.start()
    thread = (await crew.ask("Hello")).thread
    await crew.ask("Thanks", thread=thread)
    await crew.ask("Bye", thread=thread)

    first, second, third = model.requests
    assert len(second.system + json.dumps(second.body["tools"])) / 4 < 1500
    assert second.tools == [*first.tools, "stay_silent"]
    assert second.messages[0] == first.messages[0]
    assert (third.messages[:3], third.body["tools"]) == (second.messages[:3], second.body["tools"])
