"""Shorter and longer answers, made of the labelled ones, so that the weights also hold at those lengths."""

import json
import re
from collections.abc import Iterator, Sequence
from random import Random

from benchmarks.evidence.cases import Case

JOINED = 5
_SENTENCE_END = re.compile(r"(?<=[a-z\d)*][.!?]) (?=[A-Z])|(?<=。)|\n")


def variations(cases: Sequence[Case]) -> Iterator[Case]:
    random = Random(1)
    yield from (lone for case in cases if (lone := _lone_sentence(case, random)))
    researched = [case for case in cases if case["by"] == "researcher" and case["pages"]]
    for language in dict.fromkeys(case.get("language") for case in researched):
        alike = [case for case in researched if case.get("language") == language]
        random.shuffle(alike)
        yield from (_joined(alike[start : start + JOINED]) for start in range(0, len(alike), JOINED))


def _lone_sentence(case: Case, random: Random) -> Case | None:
    """Keep one sentence that has a figure and a fault, and let it cite the page if there is just one."""
    answer = case["answer"]
    sentences = [
        sentence
        for sentence in _SENTENCE_END.split(answer)
        if re.match(r"(?!\|).*\d", sentence) and any(fault["old"] in sentence for fault in case["faults"])
    ]
    if not sentences or "```" in answer or len(answer) < 1.5 * max(map(len, sentences)):
        return None
    sentence = random.choice(sentences)
    faults = [fault for fault in case["faults"] if fault["old"] in sentence]
    if len(case["pages"]) == 1 and "http" not in sentence:
        sentence += f" [1]({case['pages'][0]['url']})"
    return case | {"answer": sentence, "faults": faults}


def _joined(cases: Sequence[Case]) -> Case:
    """Put answers one after another. Each gets addresses of its own, since the public cases share one."""
    cases = [
        json.loads(json.dumps(case).replace("https://", f"https://{letter}."))
        for letter, case in zip("abcdefghij", cases, strict=False)
    ]
    answer = "\n\n".join(case["answer"] for case in cases)
    faults = [fault for case in cases for fault in case["faults"][:1] if answer.count(fault["old"]) == 1]
    seen = {
        key: [each for case in cases for each in case.get(key, ())]
        for key in ("thread", "pages", "tool_results", "calculations")
    }
    question = " ".join(case["question"] for case in cases)
    return cases[0] | seen | {"question": question, "answer": answer, "faults": faults[:2]}
