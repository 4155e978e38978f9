"""Who may use the bot, and where."""

from dataclasses import dataclass

from agents.seam import Person
from bot.platforms.interface import Message, PermanentError, Profile, Surface
from bot.platforms.retry import retry_for
from bot.settings import Settings
from bot.store.messages import author_of
from bot.turns.decisions import Rights

PROFILE_SECONDS = 600
RIGHTS_SECONDS = 2
"""A "stop" must not wait for a platform that is slow to say who sent it."""


@dataclass(frozen=True)
class Access:
    settings: Settings
    surface: Surface

    async def check(self, message: Message, seconds: float = PROFILE_SECONDS) -> tuple[Person, str | None]:
        """Return the author, and the line that refuses them if they are refused."""
        profile = await retry_for(lambda: self.surface.profile(message.place, message.author), seconds)
        names = {message.author, author_of(message), *profile.groups}
        # Whoever is at the terminal can read the settings and the database anyway.
        operator = message.place.platform == "terminal"
        person = Person(
            id=author_of(message),
            name=profile.name or message.author_name or message.author,
            admin=operator or not names.isdisjoint(self.settings.admins),
            groups=profile.groups,
            timezone=profile.timezone or self.settings.timezone.key,
            guest=not operator and (profile.guest or message.outsider or not profile.workspaces),
        )
        return person, None if operator else self._refusal(message, profile, names)

    async def rights(self, message: Message) -> Rights:
        try:
            person, refusal = await self.check(message, RIGHTS_SECONDS)
        except PermanentError:
            return Rights(admin=not {message.author, author_of(message)}.isdisjoint(self.settings.admins))
        names = frozenset({message.author, person.id, *person.groups, *(["admins"] if person.admin else [])})
        return Rights(allowed=not refusal, admin=person.admin, names=names)

    def _refusal(self, message: Message, profile: Profile, names: set[str]) -> str | None:
        settings, place = self.settings, message.place
        homes = profile.workspaces
        if settings.allow_servers and place.platform == "discord":
            homes &= set(settings.allow_servers)
            if not place.direct and place.workspace not in settings.allow_servers:
                return "Sorry, I have not been set up to work in this server."
        if settings.allow_channels and not place.direct and place.channel not in settings.allow_channels:
            return "Sorry, I have not been set up to work in this channel."
        if profile.deactivated:
            return "The account that asked for this is no longer active here."
        if not names.isdisjoint([*settings.admins, *settings.allow_people, *settings.allow_groups]):
            return None
        if settings.allow_people or settings.allow_groups:
            return "Sorry, you are not on my list. An admin can add you."
        if (message.outsider or not homes) and not settings.allow_outsiders:
            return "Sorry, I only work for members of my own organisation."
        return None
