"""The listed repositories, each with its mirror and its forge, and who may use which of them where."""

from pathlib import Path

from agents.channels import channel_file
from agents.forges import open_forge
from agents.forges.interface import Forge, ForgeError
from agents.repos.config import ReposConfig, Repository, RepositoryError
from agents.repos.mirror import Mirror
from agents.seam import Turn


class RepositoryRefused(RepositoryError):
    """This turn may not use the repository."""


class Repositories:
    def __init__(self, config: ReposConfig, home: Path, scratch: Path) -> None:
        self._config = config
        self._forges = {
            repository: open_forge(config.forge, repository.url, config.token or "")
            for repository in config.repositories
        }
        self._mirrors = {
            repository: Mirror(repository, home.resolve(), scratch, forge.git_authorization)
            for repository, forge in self._forges.items()
        }

    def forge(self, repository: Repository) -> Forge:
        return self._forges[repository]

    def mirror(self, repository: Repository) -> Mirror:
        return self._mirrors[repository]

    def listed_for(self, turn: Turn) -> list[Repository]:
        """Return those that this person may name in this channel. It makes no request."""
        if not self._config.repositories or (turn.person.guest and not self._config.allow_guests):
            return []
        file = channel_file()
        narrowed = file.repos if file else None
        return [one for one in self._config.repositories if narrowed is None or one.name.lower() in narrowed]

    def is_offered(self, turn: Turn) -> bool:
        return bool(self.listed_for(turn))

    async def admit(self, turn: Turn, name: str) -> Repository:
        """Return the repository of this name if the turn may use it now. Raises `RepositoryRefused`."""
        if turn.person.guest and not self._config.allow_guests:
            raise RepositoryRefused("Guests and people of other organisations cannot use the repositories.")
        repository = _find(self.listed_for(turn), name)
        is_shared = turn.place is not None and (await turn.place.describe()).shared
        if is_shared and await self.may_be_private(repository):
            raise RepositoryRefused(
                f"{repository.name} is not known to be public, and guests or outsiders may read this channel. "
                "Ask in a channel that is not shared."
            )
        return repository

    async def may_be_private(self, repository: Repository) -> bool:
        try:
            return (await self._forges[repository].repository()).private
        except ForgeError:
            return True


def _find(listed: list[Repository], name: str) -> Repository:
    """The owner may be left out where only one repository has that name, and all of it where there is one."""
    found = [one for one in listed if one.is_called(name)]
    found = found or [
        one for one in listed if name.strip().lower() in ("", one.name.lower().partition("/")[2])
    ]
    if len(found) != 1:
        names = ", ".join(one.name for one in listed) or "none"
        raise RepositoryRefused(f"Only these repositories can be opened here: {names}.")
    return found[0]
