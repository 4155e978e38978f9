"""The part of format 2 that holds the chat index."""

from bot.database.interface import COLUMN_TYPES, Dialect

ADD_TERMS = "INSERT INTO crew_chat_terms (rowid, terms) VALUES (new.id, new.terms)"
DROP_TERMS = (
    "INSERT INTO crew_chat_terms (crew_chat_terms, rowid, terms) VALUES ('delete', old.id, old.terms)"
)

# The terms arrive split and stemmed, so neither database applies rules of its own.
FULL_TEXT = {
    "sqlite": [
        "CREATE VIRTUAL TABLE crew_chat_terms USING fts5(terms, content = crew_chat, content_rowid = id, "
        """tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0)""",
        f"CREATE TRIGGER crew_chat_added AFTER INSERT ON crew_chat BEGIN {ADD_TERMS}; END",
        f"CREATE TRIGGER crew_chat_removed AFTER DELETE ON crew_chat BEGIN {DROP_TERMS}; END",
        "CREATE TRIGGER crew_chat_edited AFTER UPDATE OF terms ON crew_chat "
        f"BEGIN {DROP_TERMS}; {ADD_TERMS}; END",
        # A match's channel is checked here, without reading its whole row.
        "CREATE INDEX crew_chat_by_id ON crew_chat (id, channel)",
    ],
    "postgres": [
        # With fewer statistics the planner takes a rare word for a common one, and scans the table for it.
        "ALTER TABLE crew_chat ALTER COLUMN terms SET STATISTICS 500",
        # Each search reads the whole list of pending entries, so that is kept short.
        "CREATE INDEX crew_chat_terms ON crew_chat USING gin (terms) WITH (gin_pending_list_limit = 256)",
    ],
}


def statements(dialect: Dialect) -> list[str]:
    id_type, terms_type = ("INTEGER", "TEXT") if dialect == "sqlite" else ("BIGINT", "TSVECTOR")
    return [
        f"""CREATE TABLE crew_chat (
            id {id_type} PRIMARY KEY, channel TEXT NOT NULL, message_id TEXT NOT NULL, thread TEXT NOT NULL,
            author TEXT NOT NULL, edited_at DOUBLE PRECISION NOT NULL,
            terms {terms_type} NOT NULL, message TEXT NOT NULL, vector {COLUMN_TYPES[dialect]["bytes"]})""",
        "CREATE UNIQUE INDEX crew_chat_message ON crew_chat (channel, message_id)",
        "CREATE INDEX crew_chat_channel ON crew_chat (channel, id)",
        "CREATE INDEX crew_chat_top_level ON crew_chat (channel, id) WHERE thread = message_id",
        "CREATE INDEX crew_chat_thread ON crew_chat (channel, thread, id)",
        "CREATE INDEX crew_chat_author ON crew_chat (author)",
        "CREATE INDEX crew_chat_unembedded ON crew_chat (id) WHERE vector IS NULL",
        *FULL_TEXT[dialect],
        "CREATE TABLE crew_chat_erased (key TEXT PRIMARY KEY, until DOUBLE PRECISION NOT NULL)",
        """CREATE TABLE crew_chat_channels (
            channel TEXT PRIMARY KEY, platform TEXT NOT NULL, name TEXT NOT NULL DEFAULT '',
            since DOUBLE PRECISION)""",
        """CREATE TABLE crew_chat_gaps (
            key TEXT PRIMARY KEY, channel TEXT NOT NULL, since DOUBLE PRECISION NOT NULL,
            until DOUBLE PRECISION NOT NULL, reached DOUBLE PRECISION NOT NULL,
            cursor TEXT NOT NULL DEFAULT '', not_before DOUBLE PRECISION NOT NULL DEFAULT 0,
            problem TEXT NOT NULL DEFAULT '')""",
        "CREATE INDEX crew_chat_gaps_channel ON crew_chat_gaps (channel)",
        """CREATE TABLE crew_chat_platforms (
            platform TEXT PRIMARY KEY, heard_until DOUBLE PRECISION NOT NULL,
            spent_until DOUBLE PRECISION NOT NULL DEFAULT 0)""",
        "CREATE TABLE crew_chat_model (name TEXT PRIMARY KEY)",
    ]
