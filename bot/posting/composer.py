"""Turns what a turn has to say into the posts that show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from urllib.parse import quote

from agents.redaction import Redactor
from agents.seam import Action, Question
from bot.database.interface import digest
from bot.platforms.interface import Button, CaptionsFiles, Part, Surface
from bot.posting import buttons
from bot.render.plain import literal
from bot.render.preview import opening
from bot.store.outbox import Outgoing

LONGEST_ANSWER = 12_000
SUMMARY_CHARACTERS = 1_500
FULL_ANSWER = "full-answer.md"
MOST_FILES = 10
MOST_BUTTONS = 10
LABEL_CHARACTERS = 75
LONGEST_WITH_MENTIONS = 1_500
"""Rendering leaves room for one mention. Before a longer text, several get a post of their own."""


def question_text(question: Question) -> str:
    """Options that do not fit on buttons are listed, to be typed."""
    options = question.options
    if len(options) <= MOST_BUTTONS and all(len(option) <= LABEL_CHARACTERS for option in options):
        return question.text
    return question.text + "\n\n" + "\n".join(f"- {literal(option)}" for option in options)


def actions_text(actions: Sequence[Action]) -> str:
    return "  \n".join(f"✓ {action.kind.capitalize()}: {_action_subject(action)}" for action in actions)


def _action_subject(action: Action) -> str:
    text = literal(action.text)
    return f"[{text}]({quote(action.url, safe=':/?#@&=%')})" if action.url else text


def _notifying(posts: list[Outgoing], people: Sequence[str]) -> list[Outgoing]:
    if not posts or not people:
        return posts
    if len(people) > 1 and len(posts[0].part.text) > LONGEST_WITH_MENTIONS:
        posts = [Outgoing(Part("")), *posts]
    part = replace(posts[0].part, notify=people[0], also_notify=tuple(people[1:]))
    return [replace(posts[0], part=part), *posts[1:]]


@dataclass(frozen=True)
class Composer:
    surface: Surface
    redact: Redactor

    def choose_files(self, sizes: Mapping[str, int]) -> tuple[list[str], list[str]]:
        """Return the paths to attach, and a note on each file that is left out."""
        limit = self.surface.file_limit
        fitting = [path for path, size in sizes.items() if 0 < size <= limit]
        notes = [
            f"{literal(path)} is not attached: it is over the limit of {limit // 2**20} MB."
            for path, size in sizes.items()
            if size > limit
        ]
        if more := len(fitting[MOST_FILES:]):
            notes.append(
                f"{more} more files are not attached: the limit is {MOST_FILES}. Ask for them as a zip file."
            )
        return fitting[:MOST_FILES], notes

    def option_buttons(self, turn: str, round: int, question: Question) -> tuple[Button, ...]:
        return tuple(
            buttons.option(self.redact(option).strip()[:LABEL_CHARACTERS], turn, round, index)
            for index, option in enumerate(question.options[:MOST_BUTTONS])
            if option.strip()
        )

    def render(self, markdown: str) -> list[str]:
        """Secrets are removed twice, since rendering undoes the escapes that could have hidden one."""
        return [self.redact(text) for text in self.surface.render(self.redact(markdown))]

    def posts(
        self,
        turn: str,
        round: int,
        text: str,
        paths: Sequence[str],
        choices: tuple[Button, ...],
        *,
        whole: bool,
        first: Mapping[str, str] | None = None,
        notify: Sequence[str] = (),
    ) -> list[Outgoing]:
        """A long text goes into a file, unless it has to be shown `whole`, as a call that is to be approved.

        The texts in `first` are attached, under their names, before anything else.
        The first post pings the people whom `notify` names.
        """
        files: dict[str, Outgoing] = {}
        if len(text) > LONGEST_ANSWER and not whole and self.surface.name != "terminal":
            text = self.redact(text)
            files[FULL_ANSWER] = Outgoing(Part("", file_name=FULL_ANSWER, file=text.encode(errors="replace")))
            text = (
                f"{opening(text, SUMMARY_CHARACTERS)}\n\n*The whole text is in the attached {FULL_ANSWER}.*"
            )
        for path in paths:
            name = PurePosixPath(path).name
            if name in files:
                name = path.replace("/", "-")
            files[name] = Outgoing(Part("", file_name=self.redact(name)), path)

        parts = [Part("", piece) for piece in self.render(text)]
        uploads = list(files.values())
        if choices:
            parts[-1:] = [replace(parts[-1] if parts else Part(""), buttons=choices)]
        elif parts and uploads and self._can_caption(parts[-1].text):
            uploads[0] = replace(uploads[0], part=replace(uploads[0].part, text=parts.pop().text))
        leading = [
            Part("", file_name=name, file=self.redact(content).encode(errors="replace"))
            for name, content in (first or {}).items()
        ]
        posts = _notifying([*map(Outgoing, [*leading, *parts]), *uploads], notify)
        return [
            replace(post, part=replace(post.part, key=digest(turn, round, number)))
            for number, post in enumerate(posts)
        ]

    def _can_caption(self, text: str) -> bool:
        return isinstance(self.surface, CaptionsFiles) and self.surface.can_caption(text)
