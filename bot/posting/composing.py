"""An outcome as the posts that show it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from agents.seam import Files, Question
from bot.database.interface import digest
from bot.platforms.interface import Button, Part, Surface
from bot.render.plain import literal
from bot.render.preview import opening
from bot.turns.attachments import MB
from bot.turns.words import choice_value

LONGEST_ANSWER = 12_000
SUMMARY_CHARACTERS = 1_500
MOST_FILES = 10
MOST_BUTTONS = 10
LABEL_CHARACTERS = 75


async def attachable(
    sizes: Mapping[str, int], files: Files, surface: Surface
) -> tuple[dict[str, bytes], list[str]]:
    """The files to attach, by name, and a note on each that is left out."""
    attached: dict[str, bytes] = {}
    fitting = [path for path, size in sizes.items() if 0 < size <= surface.file_limit]
    for path in fitting[:MOST_FILES]:
        name = PurePosixPath(path).name
        attached[path.replace("/", "-") if name in attached else name] = await files.read(path)
    notes = [
        f"{literal(path)} is not attached: it is over the limit of {surface.file_limit // MB} MB."
        for path, size in sizes.items()
        if size > surface.file_limit
    ]
    if more := len(fitting[MOST_FILES:]):
        notes.append(
            f"{more} more files are not attached: the limit is {MOST_FILES}. Ask for them as a zip file."
        )
    return attached, notes


def with_options(question: Question) -> str:
    """Options that do not fit on buttons are listed, to be typed."""
    options = question.options
    if len(options) <= MOST_BUTTONS and all(len(option) <= LABEL_CHARACTERS for option in options):
        return question.text
    return question.text + "\n\n" + "\n".join(f"- {literal(option)}" for option in options)


def buttons(turn: str, round: int, options: Sequence[str]) -> tuple[Button, ...]:
    return tuple(
        Button(option.strip()[:LABEL_CHARACTERS], choice_value(turn, round, index))
        for index, option in enumerate(options[:MOST_BUTTONS])
        if option.strip()
    )


def parts(
    surface: Surface,
    turn: str,
    round: int,
    text: str,
    files: Mapping[str, bytes],
    choices: tuple[Button, ...],
) -> list[Part]:
    if len(text) > LONGEST_ANSWER and surface.name != "terminal":
        files = {"full-answer.md": text.encode()} | {
            f"out-{n}" if n == "full-answer.md" else n: c for n, c in files.items()
        }
        text = f"{opening(text, SUMMARY_CHARACTERS)}\n\n*The whole text is in the attached full-answer.md.*"
    posts = [Part("", piece) for piece in surface.render(text)]
    if choices:
        posts[-1] = replace(posts[-1], buttons=choices)
    posts += [Part("", file_name=name, file=content) for name, content in files.items()]
    return [replace(post, key=digest(turn, round, number)) for number, post in enumerate(posts)]
