"""The names of people and channels as they were last met, so that a report needs no platform."""

from collections.abc import Collection

from bot.database.interface import Queries, Statement, marks

BATCH = 500
CHANNELS = "%:%:%"
"""A person is `platform:id`, and a channel `platform:workspace:channel`."""


def set_name(id: str, name: str) -> Statement:
    return (
        "INSERT INTO crew_names VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET name = excluded.name",
        id,
        name,
    )


def erase(id: str) -> Statement:
    return "DELETE FROM crew_names WHERE id = ?", id


def erase_unused() -> Statement:
    """Erase the names of the people of whom no message and no vote is left."""
    unused = (
        "SELECT id FROM crew_names WHERE id NOT LIKE ? "
        "EXCEPT SELECT author FROM crew_messages EXCEPT SELECT person FROM crew_votes"
    )
    return f"DELETE FROM crew_names WHERE id IN ({unused})", CHANNELS


async def stored(database: Queries, ids: Collection[str]) -> dict[str, str]:
    wanted, found = list(ids), {}
    for start in range(0, len(wanted), BATCH):
        some = wanted[start : start + BATCH]
        for row in await database.rows(f"SELECT * FROM crew_names WHERE id IN ({marks(some)})", *some):
            found[row["id"]] = row["name"]
    return found


class Names:
    """Every known name. For the turns of earlier releases, the conversations and the chat index have them."""

    def __init__(self, names: dict[str, str]) -> None:
        self._names = names

    @classmethod
    async def read(cls, database: Queries) -> "Names":
        latest = "SELECT max(number) FROM crew_lines WHERE role = 'person' AND name != '' GROUP BY author"
        results = await database.run(
            (f"SELECT author AS id, name FROM crew_lines WHERE number IN ({latest})",),
            ("SELECT channel AS id, '#' || name AS name FROM crew_chat_channels WHERE name != ''",),
            ("SELECT id, name FROM crew_names",),
        )
        return cls({row["id"]: row["name"] for rows in results for row in rows})

    def of(self, id: str) -> str:
        """Return a person's name, or a channel's with its `#`. It is empty if none is known."""
        platform, _, channel = id.partition(":")
        # The index names a channel without its workspace.
        return self._names.get(id) or self._names.get(f"{platform}:{channel.partition(':')[2]}", "")
