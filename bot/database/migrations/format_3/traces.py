"""A turn's record, the names of people and channels, and people's votes on answers."""

from bot.database.interface import Dialect


def statements(_dialect: Dialect) -> list[str]:
    return [
        # The steps of earlier formats have no id.
        "ALTER TABLE crew_steps ADD COLUMN id TEXT",
        "ALTER TABLE crew_steps ADD COLUMN kind TEXT NOT NULL DEFAULT 'tool'",
        "ALTER TABLE crew_steps ADD COLUMN round INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE crew_steps ADD COLUMN at DOUBLE PRECISION",
        "ALTER TABLE crew_steps ADD COLUMN finished INTEGER NOT NULL DEFAULT 1",
        "ALTER TABLE crew_steps ADD COLUMN subject TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE crew_steps ADD COLUMN arguments TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE crew_steps ADD COLUMN result TEXT NOT NULL DEFAULT ''",
        "UPDATE crew_steps SET kind = 'task' WHERE tool = 'task'",
        "CREATE UNIQUE INDEX crew_steps_id ON crew_steps (turn, id)",
        "ALTER TABLE crew_turns ADD COLUMN answer TEXT NOT NULL DEFAULT ''",
        "CREATE TABLE crew_names (id TEXT PRIMARY KEY, name TEXT NOT NULL)",
        "CREATE TABLE crew_answer_posts (key TEXT PRIMARY KEY, thread TEXT NOT NULL, turn TEXT NOT NULL)",
        "CREATE INDEX crew_answer_posts_thread ON crew_answer_posts (thread)",
        """CREATE TABLE crew_votes (
            post TEXT NOT NULL, person TEXT NOT NULL, emoji TEXT NOT NULL, good INTEGER NOT NULL,
            at DOUBLE PRECISION NOT NULL, PRIMARY KEY (post, person, emoji))""",
    ]
