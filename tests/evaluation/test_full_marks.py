"""The set is fair: a model that does the right thing, with only what it is shown, passes every case."""

import re
from collections import Counter

from agents.evaluation import KINDS
from agents.evaluation.cases import fixed_cases, read_data
from tests.evaluation.colleague import COLLEAGUE
from tests.fakes.model import call
from tests.rig.scripts import team

SOLUTIONS = r"""
def clamp(x, low, high):
    return max(low, min(x, high))

def is_leap(year):
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)

def unique(items):
    return list(dict.fromkeys(items))

def balanced(text):
    stack = []
    for c in text:
        if c in "([{":
            stack.append(")]}"["([{".index(c)])
        elif c in ")]}" and (not stack or stack.pop() != c):
            return False
    return not stack

def seconds(text):
    import re
    if match := text and re.fullmatch(r"(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?", text):
        return sum(int(n or 0) * unit for n, unit in zip(match.groups(), (3600, 60, 1)))

def ranges(numbers):
    starts = sorted({n for n in numbers if n - 1 not in numbers})
    ends = sorted({n for n in numbers if n + 1 not in numbers})
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends))

def median(numbers):
    import statistics
    return statistics.median(numbers)

def roman(n):
    text = "I" * n
    for long, short in zip("IIIII VV XXXXX LL CCCCC DD DCCCC CCCC LXXXX XXXX VIIII IIII".split(),
                           "V X L C D M CM CD XC XL IX IV".split()):
        text = text.replace(long, short)
    return text

def shares(cents, people):
    return [cents // people + (n < cents % people) for n in range(people)]
"""


def right_model(cases):
    def case_of(request):
        asked = request.asked.removeprefix("Sam: ")
        return asked, next(case for case in cases if asked in (case.request, case.elsewhere))

    def lead(request):
        asked, case = case_of(request)
        if case.kind in COLLEAGUE:
            return COLLEAGUE[case.kind](case, request)
        if asked == case.elsewhere:
            return "Noted." if request.results else call("remember", fact=asked)
        if case.kind == "memory":
            return ", ".join(fact for fact in case.facts if fact in request.text) or "I do not know."
        if case.kind == "routing":
            return [call(name, task=asked) for name in case.to] or "Hello!"
        if case.unclear:
            return call("ask_user", question="What do you mean?")
        return call("researcher" if case.link else "coder", task=asked, handoff=True)

    def read(request):
        link = case_of(request)[1].link
        assert f"URL: {link}\n" in request.results[0]
        return call("read_page", url=link)

    def cite(request):
        case, sentences = case_of(request)[1], re.split(r"\.\s|\n", request.results[1])
        [sentence] = [each for each in sentences if case.facts[0] in each.replace(",", "")]
        return f"{sentence} ([source]({case.link}))."

    def write(request):
        return call("write_file", file_path="main.py", content=SOLUTIONS)

    return team(
        orchestrator=lead,
        researcher=[lambda request: call("web_search", query=request.asked), read, cite],
        coder=[write, call("execute", command="python3 main.py"), f"Status: done\n```python{SOLUTIONS}```"],
        summariser=lambda request: request.asked[:200],
    )


async def test_a_right_model_scores_full_marks(operator, model):
    cases, left_out = operator.cases()
    model.script = right_model(cases)

    assert await operator.evaluate() == {}

    assert {result.case for result in operator.results} > set(fixed_cases())
    assert not any(name in left_out for name in (case.name for case in fixed_cases()))
    assert not any("assert " in request.text for request in model.requests)
    results = {result.case.name: result for result in operator.results}
    assert results["memory/long-thread"].replies[0]["soul"] == "summariser"
    assert all(
        len(result.usage) == 1 for result in operator.results if result.case.kind in ("routing", "asking")
    )


def test_a_third_of_each_kind_is_held_out():
    cases = fixed_cases()
    counts = Counter((case.kind, case.split) for case in cases)
    assert len({case.name for case in cases}) == len({case.request for case in cases}) == len(cases) >= 60
    assert all(counts[kind, "tuning"] == 2 * counts[kind, "held-out"] > 0 for kind in KINDS)


def test_no_request_gives_its_answer_away_and_one_page_holds_it():
    pages = {url: f"{url} {page['title']} {page['text']}" for url, page in read_data("pages").items()}
    pages |= {url: message["text"] for url, message in read_data("messages").items()}
    assert all(re.match(r"https://(\w+\.)?example\.(com|org)/", url) for url in pages)
    for case in fixed_cases():
        assert case.facts or case.kind not in ("memory", "citations", "chat")
        assert not any(fact.casefold() in case.request.casefold() for fact in case.facts)
        if case.link:
            assert [url for url, text in pages.items() if case.facts[0] in text.replace(",", "")] == [
                case.link
            ]
