"""What an event means, with no process and no database."""

from dataclasses import replace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from agents.seam import Question
from bot.platforms.interface import Attachment, Message, Place
from bot.posting import buttons
from bot.store.claim import ThreadState
from bot.store.messages import Event, EventKind
from bot.store.questions import QuestionRecord, QuestionState
from bot.store.threads import Thread
from bot.store.turns import NEXT_STATES, Stop, TurnKind, TurnRecord, TurnState
from bot.turns.decide import decide
from bot.turns.decisions import (
    DropFromContext,
    Ignore,
    KeepAsContext,
    Reply,
    Retry,
    Rights,
    StartTurn,
    Steer,
    StopTurns,
)
from bot.turns.order import next_due, next_turn

PLACE = Place("slack", "T", "C", "1")
THREAD = Thread("thread", PLACE, partner="slack:ada", opened_at=1, mentioned_at=1)
APPROVAL = Question("q", "Deploy?", ("Approve", "Deny"), approval=True)
REQUEST, COMMAND = StartTurn(TurnKind.REQUEST), StartTurn(TurnKind.COMMAND)
FOLLOW_UP = StartTurn(TurnKind.REQUEST, "follow-up")
CLARIFYING = Question("q", "Which region?", ("EU", "US"))


def said(text, at=50, by="ada", kind=EventKind.MESSAGE, **fields):
    return Event.of(Message(fields.pop("id", f"m{at}"), PLACE, by, text, at, **fields), kind)


def pressed(button, at=50, by="ada"):
    return said(button.label, at, by, EventKind.PRESS, button=button.value, mentions_bot=True)


def turn_of(event, state=TurnState.QUEUED, kind=TurnKind.REQUEST, **fields):
    return TurnRecord(
        event.key, event.author, kind, state, event.message.sent_at, event.key, event.stored, **fields
    )


def turn(state, text="Go", at=10, by="ada", **fields):
    return turn_of(said(text, at, by), state, started_at=None if state is TurnState.QUEUED else at, **fields)


def asking(shown_at=20, expires_at=100, question=APPROVAL, **fields):
    waiting = turn(TurnState.WAITING, **fields)
    return replace(
        waiting, question=QuestionRecord(waiting.key, 0, question, QuestionState.OPEN, shown_at, expires_at)
    )


def meaning(event, *turns, thread=THREAD, **rights):
    return decide(event, ThreadState(thread, turns=turns), Rights(**rights))


@pytest.mark.parametrize(
    ("event", "decision"),
    [
        (said("And now?"), FOLLOW_UP),
        (said("Hello", by="bob"), KeepAsContext()),
        (said("Hello", by="bob", mentions_bot=True), REQUEST),
        (said("Hello", from_bot=True, mentions_bot=True), KeepAsContext()),
        (said("Bob, look", mentions_others=True), KeepAsContext()),
        (said("Before the mention", at=0.5), KeepAsContext()),
        (said("Usage"), COMMAND),
        (said("stop"), COMMAND),
        (said("stop", by="bob"), KeepAsContext()),
        (said("help", soul="coder"), FOLLOW_UP),
        (said("help", attachments=(Attachment("a.txt", 1, "x"),)), FOLLOW_UP),
        (said("", id="1", mentions_bot=True), COMMAND),
        (said("", id="1", mentions_bot=True, quoted="bob: Is this right?"), REQUEST),
        (said("mute", by="bob"), StartTurn(TurnKind.COMMAND, mutes=True)),
        (said("retry"), FOLLOW_UP),
        (said("cancel that"), FOLLOW_UP),
        (said("stop", kind=EventKind.CHANNEL), StartTurn(TurnKind.REQUEST, "channel")),
        (said("stop", kind=EventKind.ALERT, from_bot=True), StartTurn(TurnKind.REQUEST, "alert")),
    ],
)
def test_in_a_quiet_thread(event, decision):
    assert meaning(event) == decision


@pytest.mark.parametrize(
    "text",
    [
        "stop please",
        "wait, stop!",
        "cancel",
        "Cancel that, please 🙏",
        "*STOP STOP*",
        "no no, abort",
        "Stop.",
    ],
)
def test_stop_is_understood_as_people_say_it(text):
    running = turn(TurnState.RUNNING)

    assert meaning(said(text), running) == StopTurns([running])


@pytest.mark.parametrize(
    "text", ["don't stop", "stop the service first", "wait", "cancel my reminder", "stop at 5", "ok, thanks"]
)
def test_a_sentence_that_only_holds_the_word_steers(text):
    running = turn(TurnState.RUNNING)

    assert meaning(said(text), running) == Steer(running)


def test_cancel_answers_a_question_about_cancelling_and_stops_any_other():
    about_it = asking(question=Question("q", "Shall I keep the order, or cancel it?"))
    other = asking(question=CLARIFYING)

    assert meaning(said("cancel it"), about_it) == Reply(about_it)
    assert meaning(said("cancel it"), other) == StopTurns([other])


def test_a_teammate_who_tags_the_bot_answers_a_question_but_no_approval():
    waiting, bobs = asking(question=CLARIFYING), said("EU", by="bob", mentions_bot=True)

    assert meaning(bobs, waiting) == Reply(waiting)
    assert meaning(said("EU", by="bob"), waiting) == KeepAsContext()
    assert meaning(bobs, waiting, allowed=False) == REQUEST
    assert meaning(said("What is a region?", by="bob", mentions_bot=True), waiting) == REQUEST
    assert meaning(bobs, waiting, thread=replace(THREAD, partner="slack:bob")) == REQUEST
    assert meaning(said("yes", by="bob", mentions_bot=True), asking()) == REQUEST


def test_an_approval_with_approvers_takes_the_press_of_one_who_did_not_ask():
    waiting = asking(question=replace(APPROVAL, approvers=("sre",)))
    approve, sre = buttons.option("Approve", waiting.key, 0, 0), frozenset({"sre"})

    assert meaning(pressed(approve, by="bob"), waiting, names=sre) == Reply(waiting, "Approve")
    assert isinstance(meaning(pressed(approve, by="bob"), waiting), Ignore)
    assert isinstance(meaning(pressed(approve), waiting, names=sre), Ignore)
    assert meaning(said("yes"), waiting, names=sre) == FOLLOW_UP


def test_the_owner_of_an_alert_talks_to_colleagues_under_it():
    alert, untouched = turn(TurnState.RUNNING, cause="alert"), replace(THREAD, partner="")

    assert meaning(said("Looking at it"), alert, thread=untouched) == KeepAsContext()
    assert meaning(said("stop"), alert, thread=untouched) == StopTurns([alert])


def test_a_muted_thread_takes_only_mentions_replies_and_what_came_before_the_mute():
    muted = replace(THREAD, muted_at=30)

    assert meaning(said("And?"), thread=muted) == KeepAsContext()
    assert meaning(said("And?", at=25), thread=muted) == FOLLOW_UP
    assert meaning(said("And?", mentions_bot=True), thread=muted) == REQUEST
    assert meaning(said("ok"), asking(), thread=muted) == Reply(asking())


@pytest.mark.parametrize(
    "words", ["New.", "help", "usage", "sources", "mute", "retry", "cancel all", "The first"]
)
def test_while_a_question_is_open_the_askers_words_answer_it(words):
    assert meaning(said(words), asking()) == Reply(asking())


def test_a_stop_a_slash_command_and_an_aside_are_no_reply():
    assert meaning(said("Stop!"), asking()) == StopTurns([asking()])
    assert meaning(said("ok", soul="coder", mentions_bot=True), asking()) == REQUEST
    assert meaning(said("ok", mentions_others=True), asking()) == KeepAsContext()
    assert meaning(said("ok", by="bob", mentions_bot=True), asking(), admin=True) == REQUEST


def test_only_what_was_sent_between_the_showing_and_the_expiry_is_a_reply():
    assert meaning(said("ok", at=19.9), asking()) == Steer(asking())
    assert meaning(said("ok", at=19.9), asking(kind=TurnKind.SCHEDULE)) == FOLLOW_UP
    assert meaning(said("ok", at=100), asking()) == FOLLOW_UP
    assert "expired" in meaning(pressed(buttons.option("Approve", asking().key, 0, 0), at=100), asking()).note


def plain(waiting):
    return replace(waiting, question=replace(waiting.question, question=Question("q", "Who?")))


def test_a_typed_reply_goes_to_the_question_that_was_shown_last_unless_it_could_approve_the_wrong_call():
    older, newer = asking(shown_at=40, at=5), asking(shown_at=45, at=6)

    assert meaning(said("ok"), older, plain(newer)) == Reply(plain(newer))
    assert meaning(said("ok", at=42), older, newer) == Reply(older)
    assert meaning(said("ok"), older, newer) == meaning(said("ok"), plain(older), newer) == COMMAND


def test_a_reply_may_name_a_colleague_and_a_schedule_can_be_cancelled_while_it_asks():
    assert meaning(said("@bob", mentions_others=True), plain(asking())) == Reply(plain(asking()))
    assert meaning(said("cancel all"), asking(kind=TurnKind.SCHEDULE)) == COMMAND


@pytest.mark.parametrize(
    "value", ["", "pick", "pick:{}:1:0", "pick:{}:0:2", "pick:{}:0:-1", "pick:nobody:0:0", "x:{}"]
)
def test_a_press_that_fits_no_open_question_does_nothing(value):
    button = replace(buttons.stop(""), value=value.format(asking().key))

    assert isinstance(meaning(pressed(button), asking()), Ignore)


def test_nothing_joins_a_request_across_new_or_a_scheduled_or_stopping_one():
    running = turn(TurnState.RUNNING)

    assert meaning(said("EU only"), running) == Steer(running)
    assert (
        meaning(said("Hello"), running, turn(TurnState.QUEUED, "new", 20, kind=TurnKind.COMMAND)) == FOLLOW_UP
    )
    assert meaning(said("ok"), replace(running, kind=TurnKind.SCHEDULE)) == FOLLOW_UP
    assert meaning(said("Then this"), replace(running, stop=Stop.ASKED)) == FOLLOW_UP


def test_retry_repeats_the_authors_latest_failure_and_a_button_any_of_them():
    failed = turn(TurnState.FAILED)
    older = replace(failed, superseded=True)

    assert meaning(said("Retry."), failed) == Retry(failed)
    assert meaning(said("retry"), older) == FOLLOW_UP
    assert meaning(pressed(buttons.retry(older.key)), older) == Retry(older)
    assert "Only the person" in meaning(pressed(buttons.retry(failed.key), by="bob"), failed).note


def test_a_schedule_with_a_run_or_a_question_open_skips_its_tick():
    tick = said("Brief us", kind=EventKind.TICK, id="abc123 09:00")
    earlier = said("Brief us", 10, id="abc123 08:00")

    for state in (TurnState.QUEUED, TurnState.DELAYED, TurnState.WAITING):
        assert meaning(tick, turn_of(earlier, state, TurnKind.SCHEDULE)) == Ignore()
    assert meaning(tick, turn_of(earlier, TurnState.FAILED, TurnKind.SCHEDULE)) == StartTurn(
        TurnKind.SCHEDULE, "schedule"
    )


def test_a_delayed_turn_keeps_its_place_and_lets_only_commands_pass():
    delayed, request = turn(TurnState.DELAYED, not_before=60), turn(TurnState.QUEUED, at=20, by="bob")
    command = turn(TurnState.QUEUED, "usage", 30, kind=TurnKind.COMMAND)

    assert next_turn(ThreadState(THREAD, turns=[delayed, request, command]), 50) == command
    assert next_turn(ThreadState(THREAD, turns=[delayed, request]), 50) is None
    assert next_due(ThreadState(THREAD, turns=[delayed, request])) == 60
    assert next_turn(ThreadState(THREAD, turns=[delayed, request]), 60) == delayed


PEOPLE = st.sampled_from(["ada", "bob", "root"])
WORDS = st.sampled_from(["ok", "Approve", "stop", "new", "retry", "help", "Do it"])


class ThreadMachine(RuleBasedStateMachine):
    """People write, press and delete, some of it delivered late, while turns run, ask, fail and wait."""

    def __init__(self):
        super().__init__()
        self.now = 10
        self.turns = {}
        self.events = []
        self.buttons = []
        self.answered = set()

    @property
    def state(self):
        live = [turn for turn in self.turns.values() if turn.state is not TurnState.DONE]
        return ThreadState(THREAD, turns=sorted(live, key=lambda turn: (turn.sent_at, turn.key)))

    def move(self, turn, state, **fields):
        assert state in NEXT_STATES[turn.state]
        self.turns[turn.key] = replace(turn, state=state, **fields)
        return self.turns[turn.key]

    def hear(self, event):
        self.now += 1
        message, admin = event.message, event.author == "slack:root"
        match decide(event, self.state, Rights(admin=admin)):
            case StartTurn(kind):
                assert event.kind in (EventKind.MESSAGE, EventKind.TICK)
                self.turns[event.key] = turn_of(event, kind=kind)
            case Reply(turn):
                asked = turn.question
                assert event.author == turn.author
                assert asked.shown_at <= message.sent_at < asked.expires_at
                assert (turn.key, asked.round) not in self.answered
                assert message.text != "stop" and not turn.stop
                self.answered.add((turn.key, asked.round))
                answered = replace(asked, state=QuestionState.ANSWERED)
                self.move(turn, TurnState.QUEUED, question=answered, round=turn.round + 1)
            case Steer(turn):
                assert (event.author, turn.kind, turn.stop) == (turn.author, TurnKind.REQUEST, None)
                assert turn.state is not TurnState.FAILED
            case StopTurns(turns, how):
                assert turns and all(admin or turn.author == event.author for turn in turns)
                self.turns |= {turn.key: replace(turn, stop=turn.stop or how) for turn in turns}
            case Retry(turn) if turn.state is TurnState.FAILED:
                assert event.author == turn.author
                self.move(turn, TurnState.DONE)
                self.turns[event.key] = replace(turn_of(event), request=turn.request, stored=turn.stored)
            case Retry(turn):
                self.move(turn, TurnState.DELAYED, not_before=0)
            case KeepAsContext():
                assert not message.mentions_bot
            case DropFromContext() | Ignore():
                assert event.kind is not EventKind.MESSAGE

    @rule(text=WORDS, by=PEOPLE, mention=st.booleans(), late=st.sampled_from([0, 0, 3]))
    def write(self, text, by, mention, late):
        self.events.append(said(text, self.now - late, by, id=f"m{self.now}", mentions_bot=mention))
        self.hear(self.events[-1])

    @rule()
    def tick(self):
        self.hear(said("Brief us", self.now, kind=EventKind.TICK, id=f"abc123 {self.now}"))

    @precondition(lambda self: self.buttons)
    @rule(data=st.data(), by=PEOPLE)
    def press(self, data, by):
        self.hear(pressed(data.draw(st.sampled_from(self.buttons[-4:])), self.now, by))

    @precondition(lambda self: self.events)
    @rule()
    def delete(self):
        self.hear(replace(self.events.pop(), key=f"deleted{self.now}", kind=EventKind.DELETION))

    @rule(
        outcome=st.sampled_from(["asks", "asks", "answers", "fails", "waits", "runs"]),
        seconds=st.sampled_from([1, 1, 30]),
    )
    def work(self, outcome, seconds):
        self.now += seconds
        if not (turn := next_turn(self.state, self.now)):
            return
        if not turn.needs_team:
            self.move(self.move(turn, TurnState.SENDING), TurnState.DONE)
            return
        turn = self.move(turn, TurnState.RUNNING, started_at=self.now)
        self.buttons.append(buttons.stop(turn.key))
        if outcome == "waits":
            self.move(turn, TurnState.DELAYED, not_before=self.now + 5)
        elif outcome == "asks":
            asked = QuestionRecord(
                turn.key, turn.round, APPROVAL, QuestionState.OPEN, self.now, self.now + 20
            )
            self.move(self.move(turn, TurnState.SENDING), TurnState.WAITING, question=asked)
            self.buttons.append(buttons.option("Approve", turn.key, turn.round, 0))
        elif outcome != "runs":
            self.move(
                self.move(turn, TurnState.SENDING), TurnState.FAILED if outcome == "fails" else TurnState.DONE
            )
            self.buttons.append(buttons.retry(turn.key))

    @invariant()
    def one_turn_runs_and_a_schedule_has_one_run(self):
        turns = [turn for turn in self.state.turns if turn.state is not TurnState.FAILED]
        assert sum(turn.state is TurnState.RUNNING for turn in turns) <= 1
        assert sum(turn.kind is TurnKind.SCHEDULE for turn in turns) <= 1

    @invariant()
    def unfinished_work_is_due_now_or_at_a_known_time(self):
        if any(turn.active or turn.state is TurnState.WAITING for turn in self.state.turns):
            assert next_turn(self.state, self.now) or next_turn(self.state, next_due(self.state))


TestThread = ThreadMachine.TestCase
TestThread.settings = settings(
    max_examples=80, stateful_step_count=40, derandomize=True, deadline=None, database=None
)
