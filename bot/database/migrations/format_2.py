"""Format 2: the inbox becomes messages, turns and questions."""

import time
from collections.abc import Collection

from bot.database.interface import Dialect
from bot.database.migrations import chat_index, file_chunks

TABLES = [
    # Nothing can be inserted here. `expect` tries to when its condition fails, which undoes the transaction.
    "CREATE TABLE crew_expectations (met INTEGER CONSTRAINT crew_expectation_failed CHECK (met = 1))",
    """CREATE TABLE crew_messages (
        key TEXT PRIMARY KEY, thread TEXT NOT NULL, author TEXT NOT NULL, message TEXT NOT NULL,
        sent_at DOUBLE PRECISION NOT NULL, kind TEXT NOT NULL, state TEXT NOT NULL, turn TEXT)""",
    "CREATE INDEX crew_messages_thread ON crew_messages (thread, state)",
    """CREATE TABLE crew_turns (
        key TEXT PRIMARY KEY, thread TEXT NOT NULL, author TEXT NOT NULL, sent_at DOUBLE PRECISION NOT NULL,
        kind TEXT NOT NULL, state TEXT NOT NULL, request TEXT NOT NULL, round INTEGER NOT NULL DEFAULT 0,
        stop TEXT, conversation TEXT, worker TEXT, crashes INTEGER NOT NULL DEFAULT 0,
        strikes INTEGER NOT NULL DEFAULT 0, checkpoint TEXT, outage_since DOUBLE PRECISION,
        not_before DOUBLE PRECISION NOT NULL DEFAULT 0, actions_shown INTEGER NOT NULL DEFAULT 0,
        ending TEXT, started_at DOUBLE PRECISION, finished_at DOUBLE PRECISION)""",
    "CREATE INDEX crew_turns_thread ON crew_turns (thread, state)",
    "CREATE INDEX crew_turns_delayed ON crew_turns (crashes) WHERE state = 'delayed'",
    "CREATE INDEX crew_turns_running ON crew_turns (worker) WHERE worker IS NOT NULL",
    """CREATE TABLE crew_questions (
        thread TEXT NOT NULL, turn TEXT NOT NULL, round INTEGER NOT NULL, question TEXT NOT NULL,
        state TEXT NOT NULL, shown_at DOUBLE PRECISION, expires_at DOUBLE PRECISION, reply TEXT,
        PRIMARY KEY (turn, round))""",
    "CREATE INDEX crew_questions_thread ON crew_questions (thread)",
    """CREATE TABLE crew_statuses (
        turn TEXT NOT NULL, round INTEGER NOT NULL, worker TEXT, since DOUBLE PRECISION NOT NULL, post TEXT,
        PRIMARY KEY (turn, round))""",
    "ALTER TABLE crew_threads ADD COLUMN arrivals BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE crew_threads ADD COLUMN due_at DOUBLE PRECISION",
    "ALTER TABLE crew_threads ADD COLUMN due_for TEXT NOT NULL DEFAULT ''",
    "CREATE INDEX crew_threads_due ON crew_threads (due_at) WHERE due_at IS NOT NULL",
    "ALTER TABLE crew_outbox ADD COLUMN path TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE crew_lines ADD COLUMN author TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE crew_lines ADD COLUMN own_text TEXT",
    "ALTER TABLE crew_lines ADD COLUMN steers INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE crew_lines ADD COLUMN files TEXT NOT NULL DEFAULT '[]'",
    "ALTER TABLE crew_summaries ADD COLUMN author TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE crew_summaries ADD COLUMN files TEXT NOT NULL DEFAULT '[]'",
    "ALTER TABLE crew_usage ADD COLUMN estimated INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE crew_totals ADD COLUMN estimates BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE crew_schedules ADD COLUMN paused TEXT",
    "ALTER TABLE crew_schedules ADD COLUMN failures INTEGER NOT NULL DEFAULT 0",
    "CREATE INDEX crew_schedules_thread ON crew_schedules (thread)",
]

# A pending row is decided anew, unless it was stopped. A "stop" that took effect is done, with no outcome.
IS_TURN = """(i.state IN ('running', 'sending', 'waiting') OR (i.state = 'pending' AND i.stopped > 0)
    OR (i.state = 'done' AND i.outcome != 'late'))"""
IS_APPROVAL = """i.question LIKE '%"options":["Approve","Deny"]}'"""

# Format 1 had accepted it as meant for the bot, whoever the thread's partner is by now.
AS_MENTION = """replace(message, '"mentions_bot":false', '"mentions_bot":true')"""

MESSAGES = f"""
INSERT INTO crew_messages SELECT key, thread, author,
    CASE WHEN state = 'pending' AND kind = 'talk' THEN {AS_MENTION} ELSE message END, sent_at,
    CASE kind WHEN 'press' THEN 'press' WHEN 'schedule' THEN 'tick' ELSE 'message' END,
    CASE WHEN {IS_TURN} THEN 'request' WHEN state = 'pending' THEN 'new' WHEN kind = 'reply' AND state = 'joined'
        THEN 'reply' WHEN state = 'done' THEN 'handled' ELSE state END,
    turn
FROM crew_inbox i"""

TURNS = f"""
INSERT INTO crew_turns (
    key, thread, author, sent_at, kind, state, request, round, stop, conversation, ending, started_at, finished_at)
SELECT key, thread, author, sent_at,
    CASE WHEN kind IN ('command', 'schedule') THEN kind ELSE 'request' END,
    CASE WHEN state = 'pending' THEN 'queued' ELSE state END,
    key, round,
    CASE stopped WHEN 1 THEN 'asked' WHEN 2 THEN 'quietly' WHEN 3 THEN 'deleted' END,
    (SELECT max(conversation) FROM crew_lines WHERE turn = i.key),
    CASE WHEN outcome = 'late' THEN 'skipped' ELSE outcome END, started_at, finished_at
FROM crew_inbox i WHERE {IS_TURN}"""

# An approval that never got a post expires at once. The others have a day from the upgrade.
QUESTIONS = f"""
INSERT INTO crew_questions SELECT thread, key, CASE WHEN state = 'running' THEN round - 1 ELSE round END,
    CASE WHEN {IS_APPROVAL} THEN substr(question, 1, length(question) - 1) || ',"approval":true}}' ELSE question END,
    CASE state WHEN 'sending' THEN 'unsent' WHEN 'waiting' THEN 'open' ELSE 'answered' END,
    finished_at,
    CASE WHEN {IS_APPROVAL} AND NOT EXISTS (SELECT 1 FROM crew_outbox WHERE turn = i.key AND post IS NOT NULL) THEN 0
        WHEN {IS_APPROVAL} OR kind = 'schedule' THEN {{tomorrow}} END,
    reply
FROM crew_inbox i WHERE question IS NOT NULL AND state IN ('running', 'sending', 'waiting')"""

# Format 1 let each tick of a schedule leave a question open. A thread keeps the latest.
PILED_UP = """
UPDATE crew_turns SET stop = 'quietly' WHERE kind = 'schedule' AND state = 'waiting' AND EXISTS (
    SELECT 1 FROM crew_turns l WHERE l.thread = crew_turns.thread AND l.kind = 'schedule' AND l.state = 'waiting'
    AND l.sent_at > crew_turns.sent_at)"""

LINES = """
UPDATE crew_lines SET
    author = coalesce(
        (SELECT author FROM crew_inbox WHERE key = substr(crew_lines.id, length(crew_lines.id) - 23)), ''),
    own_text = CASE WHEN text LIKE '%[in reply to %' OR text LIKE '%[attached: %' THEN '' END,
    steers = CASE WHEN turn NOT IN ('', id) AND id NOT LIKE 'reply-%' THEN 1 ELSE 0 END
WHERE role = 'person'"""

OPEN_WORK = "SELECT thread FROM crew_inbox WHERE state IN ('pending', 'running', 'sending', 'waiting')"
CHECKPOINT_TABLES = {
    "sqlite": ("checkpoints", "writes"),
    "postgres": ("checkpoints", "checkpoint_blobs", "checkpoint_writes"),
}
IN_USE = "SELECT conversation FROM crew_turns WHERE state != 'done' AND conversation IS NOT NULL"
OURS = "SELECT conversation FROM crew_lines"


def statements(dialect: Dialect, tables: Collection[str]) -> list[str]:
    return [
        *TABLES,
        *file_chunks.statements(dialect),
        *chat_index.statements(dialect),
        MESSAGES,
        TURNS,
        QUESTIONS.replace("{tomorrow}", str(time.time() + 24 * 3600)),
        PILED_UP,
        LINES,
        f"UPDATE crew_threads SET worker = NULL, due_at = 0 WHERE key IN ({OPEN_WORK})",
        "INSERT INTO crew_statuses SELECT key, round, NULL, started_at, NULL FROM crew_inbox "
        "WHERE state IN ('running', 'sending') AND started_at IS NOT NULL",
        # Format 1 kept the checkpoints of each thread's last turn.
        *(
            f"DELETE FROM {table} WHERE thread_id IN ({OURS}) AND thread_id NOT IN ({IN_USE})"
            for table in CHECKPOINT_TABLES[dialect]
            if table in tables
        ),
        # A worker of the earlier release loses its lease, starts again, and is told to upgrade.
        "DELETE FROM crew_workers",
        "DROP TABLE crew_inbox",
    ]
