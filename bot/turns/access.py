"""Who may use the bot, and where."""

from dataclasses import dataclass

from agents.seam import Person
from bot.platforms.interface import Message, Profile, Surface
from bot.platforms.retrying import retry_for
from bot.settings import Settings
from bot.store.inbox import author_of

PROFILE_SECONDS = 600


@dataclass(frozen=True)
class Access:
    settings: Settings
    surface: Surface

    async def judge(self, message: Message) -> tuple[Person, str | None]:
        """The author, and the line that refuses them, if they are refused."""
        profile = await retry_for(
            lambda: self.surface.profile(message.place, message.author), PROFILE_SECONDS
        )
        names = {message.author, author_of(message), *profile.groups}
        # Whoever is at the terminal can read the settings and the database anyway.
        operator = message.place.platform == "terminal"
        person = Person(
            id=author_of(message),
            name=profile.name or message.author_name or message.author,
            admin=operator or not names.isdisjoint(self.settings.admins),
            groups=profile.groups,
            timezone=profile.timezone or self.settings.timezone.key,
        )
        return person, None if operator else self._refusal(message, profile, names)

    def _refusal(self, message: Message, profile: Profile, names: set[str]) -> str | None:
        settings, place = self.settings, message.place
        homes = profile.workspaces
        if settings.allow_servers and place.platform == "discord":
            homes &= set(settings.allow_servers)
            if not place.direct and place.workspace not in settings.allow_servers:
                return "Sorry, I have not been set up to work in this server."
        if settings.allow_channels and not place.direct and place.channel not in settings.allow_channels:
            return "Sorry, I have not been set up to work in this channel."
        if not names.isdisjoint([*settings.admins, *settings.allow_people, *settings.allow_groups]):
            return None
        if settings.allow_people or settings.allow_groups:
            return "Sorry, you are not on my list. An admin can add you."
        if (message.outsider or not homes) and not settings.allow_outsiders:
            return "Sorry, I only work for members of my own organisation."
        return None
