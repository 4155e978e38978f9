"""The words that the bot acts on itself, with no model."""

import re

from bot.platforms.interface import Message

COMMAND = re.compile(
    r"(?P<word>stop|mute|retry|help|new|sources|receipts|trace|usage|memories|schedules)"
    r"|(?P<verb>forget|cancel) (?:memory |schedule )?`?(?P<which>[0-9a-f]{6}|all)`?"
)
LONGEST_COMMAND = 60
STOP_VERBS = {"stop", "cancel", "abort", "halt"}
STOP_FILLERS = {
    *("please", "pls", "plz", "wait", "no", "nope", "oh", "oops", "ok", "okay", "hey", "sorry", "actually"),
    *("just", "now", "it", "that", "this", "thanks", "hold", "hang", "on", "can", "could", "you"),
    *("thank", "thx", "nvm", "nevermind", "whoa", "ah", "right", "there", "working", "everything"),
    *("the", "my", "request"),
}
DECORATION = re.compile(r"<a?:\w+:\d+>|:[\w+-]+:|never mind")
"""An emoji as Discord or Slack writes it, and a phrase whose words are no fillers on their own."""


def command_in(text: str) -> tuple[str, str] | None:
    """Return the command and its argument, if the text is a command and nothing else."""
    if len(text) > LONGEST_COMMAND:
        return None
    match = COMMAND.fullmatch(" ".join(text.casefold().split()).strip('/.!?"“” '))
    return (match["word"] or match["verb"], match["which"] or "") if match else None


def command_of(message: Message) -> tuple[str, str]:
    """Return a message's command and its argument, or empty texts. A bare mention asks for help."""
    if _brings_files(message):
        return "", ""
    if (
        not message.text.strip()
        and not (message.quoted or message.attachments)
        and message.id == message.place.thread
    ):
        return "help", ""
    if message.soul:
        return "", ""
    return command_in(message.text) or ("", "")


def stop_verb(message: Message) -> str:
    """Return the verb of a message that says no more than "wait, stop!" or "cancel that, please"."""
    if len(message.text) > LONGEST_COMMAND or message.soul or _brings_files(message):
        return ""
    words = set(re.findall(r"\w+", DECORATION.sub(" ", message.text.casefold()))) - STOP_FILLERS
    return min(words) if words and words <= STOP_VERBS else ""


def _brings_files(message: Message) -> bool:
    return any(not attachment.quoted for attachment in message.attachments)
