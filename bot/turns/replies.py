"""Which open question a typed message answers, if any. Nothing here does any I/O."""

from collections.abc import Sequence

from agents.seam import Question
from bot.platforms.interface import Message
from bot.store.claim import ThreadState
from bot.store.messages import Event
from bot.store.questions import QuestionState
from bot.store.turns import TurnKind, TurnRecord
from bot.turns.decisions import Decision, Reply, Rights, StartTurn
from bot.turns.words import stop_verb


def is_open_to_teammates(question: Question) -> bool:
    """A report's outline never expires as an approval does, but approving it also spends the requester's budget."""
    return not question.approval and all(option.casefold() != "approve" for option in question.options)


def says_stop(message: Message, own: Sequence[TurnRecord]) -> bool:
    """To "Shall I cancel the order?", "cancel it" is the reply."""
    if not (verb := stop_verb(message)):
        return False
    asked = [question for *_, question in _open_questions(message, own)]
    return not any(
        verb in " ".join([each.text, *each.options]).casefold() for each in asked if not each.approval
    )


def _open_questions(message: Message, turns: Sequence[TurnRecord]) -> list[tuple[TurnRecord, Question]]:
    """Return the questions that a typed message can answer, in the order in which its author saw them."""
    seen = [
        (asked.shown_at, turn.key, turn, asked.question)
        for turn in turns
        if (asked := turn.question)
        and asked.state is QuestionState.OPEN
        and asked.shown_at is not None
        and asked.shown_at <= message.sent_at
        and not asked.has_expired(message.sent_at)
        and not asked.question.approvers
        and not turn.stop
    ]
    return [(turn, question) for *_, turn, question in sorted(seen)]


def answered_by_teammate(event: Event, state: ThreadState, rights: Rights) -> TurnRecord | None:
    """A teammate answers the bot's last word by tagging it, unless they ask something themselves."""
    message = event.message
    asks = message.text.rstrip().endswith(("?", "？", "؟"))
    if not message.mentions_bot or message.soul or asks or not rights.allowed:
        return None
    if says_stop(message, state.turns) or not (seen := _open_questions(message, state.turns)):
        return None
    turn, question = seen[-1]
    last_word = state.thread.partner in (turn.author, "")
    return turn if last_word and is_open_to_teammates(question) else None


def as_reply(message: Message, word: str, aside: bool, own: Sequence[TurnRecord]) -> Decision | None:
    """Take a message for the reply to the open question that its author could last have seen."""
    if not (seen := _open_questions(message, own)):
        return None
    turn, question = seen[-1]
    approval = question.approval
    # Nobody asked for a schedule's question, so it must not stand in the way of ending that schedule.
    if (approval and aside) or (turn.kind is TurnKind.SCHEDULE and word in ("schedules", "cancel")):
        return None
    if approval and len(seen) > 1 and not word:
        # A "yes" could be meant for the other question. A command with no word says so.
        return StartTurn(TurnKind.COMMAND)
    return Reply(turn)
