"""The platforms whose tokens are set. An SDK is imported only when it is needed."""

from bot.platforms.interface import Platform
from bot.settings import Settings


def chosen_platforms(settings: Settings) -> list[Platform]:
    platforms: list[Platform] = []
    if settings.slack_bot_token and settings.slack_app_token:
        from bot.platforms.slack.adapter import Slack

        platforms.append(Slack(settings.slack_bot_token, settings.slack_app_token, settings.slack_api_url))
    if settings.discord_bot_token:
        from bot.platforms.discord.adapter import Discord

        allow_lists = (
            settings.allow_servers,
            settings.allow_channels,
            settings.allow_people,
            settings.allow_groups,
        )
        discord = Discord(
            settings.discord_bot_token,
            settings.discord_api_url,
            settings.discord_gateway_url,
            allowed_servers=settings.allow_servers,
            has_allow_list=any(allow_lists),
        )
        platforms.append(discord)
    return platforms
