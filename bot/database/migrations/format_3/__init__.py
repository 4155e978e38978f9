"""Format 3. Each subject has a module of its own."""

from collections.abc import Collection

from bot.database.interface import Dialect
from bot.database.migrations.format_3 import following, grants, traces


def statements(dialect: Dialect, _tables: Collection[str]) -> list[str]:
    return [
        *following.statements(dialect),
        *traces.statements(dialect),
        *grants.statements(dialect),
        # A worker of the earlier release loses its lease, starts again, and is told to upgrade.
        "DELETE FROM crew_workers",
    ]
