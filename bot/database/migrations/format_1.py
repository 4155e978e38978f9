"""Format 1. It is released, so it never changes."""

from collections.abc import Collection

from bot.database.interface import COLUMN_TYPES, Dialect

# `thread` is the key of a row of crew_threads. `conversation` is LangGraph's thread_id: the place's key, and
# the generation once "new" has raised it. Times are seconds since 1970.
TABLES = """
CREATE TABLE crew_threads (
    key TEXT PRIMARY KEY, platform TEXT NOT NULL, place TEXT NOT NULL,
    generation INTEGER NOT NULL DEFAULT 0, partner TEXT NOT NULL DEFAULT '', opened_at DOUBLE PRECISION NOT NULL,
    mentioned_at DOUBLE PRECISION NOT NULL, muted_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    read_until DOUBLE PRECISION NOT NULL DEFAULT 0, active_at DOUBLE PRECISION NOT NULL, worker TEXT);
CREATE INDEX crew_threads_activity ON crew_threads (active_at);

CREATE TABLE crew_inbox (
    key TEXT PRIMARY KEY, thread TEXT NOT NULL, author TEXT NOT NULL, message TEXT NOT NULL,
    sent_at DOUBLE PRECISION NOT NULL, kind TEXT NOT NULL, state TEXT NOT NULL,
    turn TEXT, worker TEXT, round INTEGER NOT NULL DEFAULT 0, question TEXT, reply TEXT,
    stopped INTEGER NOT NULL DEFAULT 0, crashes INTEGER NOT NULL DEFAULT 0,
    crashed_alone INTEGER NOT NULL DEFAULT 0, checkpoint TEXT,
    outcome TEXT, started_at DOUBLE PRECISION, finished_at DOUBLE PRECISION);
CREATE INDEX crew_inbox_thread ON crew_inbox (thread, state);
CREATE INDEX crew_inbox_open ON crew_inbox (stopped) WHERE state IN ('pending', 'running', 'sending', 'waiting');

CREATE TABLE crew_outbox (
    key TEXT PRIMARY KEY, thread TEXT NOT NULL, turn TEXT NOT NULL, number INTEGER NOT NULL,
    text TEXT NOT NULL, buttons TEXT NOT NULL, file_name TEXT NOT NULL, file {bytes} NOT NULL, post TEXT);
CREATE INDEX crew_outbox_turn ON crew_outbox (thread, turn);

CREATE TABLE crew_lines (
    number {serial}, conversation TEXT NOT NULL, id TEXT NOT NULL, turn TEXT NOT NULL, role TEXT NOT NULL,
    name TEXT NOT NULL, text TEXT NOT NULL, images TEXT NOT NULL, refusal TEXT NOT NULL,
    UNIQUE (conversation, id));
CREATE INDEX crew_lines_order ON crew_lines (conversation, number);
CREATE INDEX crew_lines_turn ON crew_lines (turn);
CREATE TABLE crew_summaries (conversation TEXT PRIMARY KEY, through BIGINT NOT NULL, text TEXT NOT NULL);
CREATE TABLE crew_notes (
    conversation TEXT NOT NULL, key TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (conversation, key));

CREATE TABLE crew_ledger (
    number {serial}, conversation TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
    digest TEXT NOT NULL, entry TEXT NOT NULL, UNIQUE (conversation, kind, subject, digest));

CREATE TABLE crew_files (
    conversation TEXT NOT NULL, path TEXT NOT NULL, digest TEXT NOT NULL, executable INTEGER NOT NULL,
    attached TEXT NOT NULL DEFAULT '', PRIMARY KEY (conversation, path));
CREATE TABLE crew_contents (
    conversation TEXT NOT NULL, digest TEXT NOT NULL, content {bytes} NOT NULL,
    PRIMARY KEY (conversation, digest));

CREATE TABLE crew_usage (
    at DOUBLE PRECISION NOT NULL, turn TEXT NOT NULL, person TEXT NOT NULL, channel TEXT NOT NULL,
    soul TEXT NOT NULL, model TEXT NOT NULL, input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL,
    cost DOUBLE PRECISION);
CREATE INDEX crew_usage_turn ON crew_usage (turn);
CREATE INDEX crew_usage_time ON crew_usage (at);
CREATE TABLE crew_totals (
    key TEXT PRIMARY KEY, tokens BIGINT NOT NULL, cost DOUBLE PRECISION NOT NULL,
    since DOUBLE PRECISION NOT NULL);
CREATE TABLE crew_steps (
    number {serial}, thread TEXT NOT NULL, turn TEXT NOT NULL, soul TEXT NOT NULL, tool TEXT NOT NULL,
    seconds DOUBLE PRECISION NOT NULL, ok INTEGER NOT NULL);
CREATE INDEX crew_steps_turn ON crew_steps (thread, turn);

CREATE TABLE crew_schedules (
    id TEXT PRIMARY KEY, thread TEXT NOT NULL, channel TEXT NOT NULL, author TEXT NOT NULL,
    cron TEXT NOT NULL, timezone TEXT NOT NULL, message TEXT NOT NULL, due DOUBLE PRECISION NOT NULL);

CREATE TABLE crew_workers (id TEXT PRIMARY KEY, beats BIGINT NOT NULL, state TEXT NOT NULL);
CREATE TABLE crew_platforms (
    name TEXT PRIMARY KEY, first_heard DOUBLE PRECISION NOT NULL, heard_until DOUBLE PRECISION NOT NULL)
"""


def statements(dialect: Dialect, _tables: Collection[str]) -> list[str]:
    return TABLES.format_map(COLUMN_TYPES[dialect]).split(";")
