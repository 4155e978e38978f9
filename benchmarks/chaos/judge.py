"""Holds the posts on the platform against the questions that were asked. It sees nothing else."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tests.platforms.driver import Post, Thread

ANSWER = re.compile(r"Answered (Q\d+(?: Q\d+)*) in full")


def answer_to(questions: Iterable[str]) -> str:
    return f"Answered {' '.join(questions)} in full."


@dataclass(frozen=True)
class Asked:
    name: str
    person: str


@dataclass
class Verdict:
    lost: list[str] = field(default_factory=list)
    """No answer in its own thread. An apology is no answer."""
    duplicated: list[str] = field(default_factory=list)
    """One entry for each answer too many, and for each answer in the wrong thread."""
    out_of_order: list[str] = field(default_factory=list)
    set_aside: int = 0
    failed: list[str] = field(default_factory=list)
    """The text of each other post that is no whole answer."""
    stop_buttons: int = 0
    signs: int = 0
    """The threads that still show the bot at work, by a reaction or the platform's own status."""

    @property
    def kept(self) -> bool:
        return not (self.lost or self.duplicated or self.out_of_order)


def judge(asked: Mapping[Thread, Sequence[Asked]], posts: Mapping[Thread, Sequence[Post]]) -> Verdict:
    """`asked` and the bot's `posts` are each in the order of their thread."""
    verdict = Verdict()
    for thread in {**asked, **posts}:
        answers = []
        for post in posts.get(thread, ()):
            # A status message has a Stop button until an edit takes it away. An answer is never edited.
            if "Stop" in post.buttons or post.edits:
                verdict.stop_buttons += "Stop" in post.buttons
            elif match := ANSWER.search(post.text):
                answers.append(match[1].split())
            elif "set this request aside" in post.text:
                verdict.set_aside += 1
            else:
                verdict.failed.append(post.text)
        questions = asked.get(thread, ())
        owed = Counter(question.name for question in questions)
        given = Counter(name for answer in answers for name in answer)
        verdict.lost += owed - given
        verdict.duplicated += (given - owed).elements()
        verdict.out_of_order += _overtaken(questions, answers)
    return verdict


def _overtaken(questions: Sequence[Asked], answers: Sequence[Sequence[str]]) -> list[str]:
    """Turns go in the order of the questions that began them, and each person's questions in their own.

    So a message that joins its author's running turn may pass another person's.
    """
    waiting = {question.name: (place, question.person) for place, question in enumerate(questions)}
    late, last_turn, last_of = [], -1, dict[str, int]()
    for answer in answers:
        fresh = sorted((*waiting.pop(name), name) for name in set(answer) & waiting.keys())
        for index, (place, person, name) in enumerate(fresh):
            if place < last_of.get(person, -1) or (index == 0 and place < last_turn):
                late.append(name)
            last_of[person] = max(place, last_of.get(person, -1))
        if fresh:
            last_turn = max(last_turn, fresh[0][0])
    return late
