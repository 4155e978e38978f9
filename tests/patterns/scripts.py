"""Scripts for groups, for tests in this process and in real ones."""

import re
from pathlib import Path

from agents.catalogue import read_souls
from tests.fakes.model import call
from tests.fakes.tavily import result

EXAMPLES = Path(__file__).parents[2] / "examples"


class Cast:
    """A script for each soul of a folder, which it knows by its prompt. `_` in a name stands for `-`.

    A script is a reply, a function of the request, or a list of those with one for each of the soul's calls.
    """

    def __init__(self, folder, **scripts):
        self.prompts = {soul.prompt: name for name, soul in read_souls(folder).items() if soul.prompt}
        self.scripts, self.calls = {}, []
        self.update(**scripts)

    def update(self, **scripts):
        for name, script in scripts.items():
            self.scripts[name.replace("_", "-")] = list(script) if isinstance(script, list) else script

    def __call__(self, request):
        name = next(name for prompt, name in self.prompts.items() if request.system.startswith(prompt + "\n"))
        self.calls.append((name, request))
        script = self.scripts[name]
        reply = script.pop(0) if isinstance(script, list) else script
        return reply(request) if callable(reply) else reply

    @property
    def order(self):
        return [name for name, _ in self.calls]

    def seen_by(self, soul):
        return [request for name, request in self.calls if name == soul]


def step(member, task=""):
    return call("NextStep", next=member, task=task, reason="Ada's secret plan needs it.")


def split(*tasks, member=""):
    return call("Split", parts=[{"member": member, "task": task} for task in tasks])


def plan(*questions, kind="new", title="Heat pumps"):
    return call("Plan", kind=kind, title=title, questions=list(questions))


def reject(feedback):
    return call("Verdict", approved=False, feedback=feedback)


PASS = call("Verdict", approved=True)


def address(place):
    return f"https://example.com/{place.lower()}"


def fact(place):
    return f"{place} sold [1,200 heat pumps]({address(place)})."


def search(query):
    return [result(address(query), f"{query} sold 1,200 heat pumps last winter.", f"Sales in {query}")]


def question_in(request):
    """A collector's question: the first line of its task, which follows the prompt and the background."""
    return request.messages[2]["content"].splitlines()[0]


def collect(request):
    if any(message["role"] == "tool" for message in request.messages):
        return fact(question_in(request))
    return call("web_search", query=question_in(request))


def write(request):
    findings = request.text.partition("## Findings")[2].partition("## The draft")[0]
    facts = re.findall(r"\w+ sold \[.*?\)\.", findings)
    return "# Heat pumps\n\nSales are steady.\n\n## Sales\n\n" + "\n\n".join(facts)


STAGES = {
    "report_planner": plan("Norway", "France"),
    "report_collector": collect,
    "report_analyst": "The sources agree.",
    "report_writer": write,
    "report_reviewer": PASS,
}
