"""Asks a platform about the ids in the channel files. A well-formed id of nothing would be ignored in silence."""

from collections.abc import Mapping

from agents.channels.file import ChannelFile
from agents.seam import Check, SetupError
from bot.platforms.history import ChatHistory, HasChatHistory
from bot.platforms.interface import PermanentError, Platform, TransientError


async def check_channels(part: str, platform: Platform, files: Mapping[str, ChannelFile]) -> list[Check]:
    """`files` has this platform's channel files, by the channel's id. Nothing here is worse than a warning."""
    if not isinstance(platform, HasChatHistory):
        return []
    try:
        await platform.open()
        history = platform.chat_history()
        return [await _check(part, history, id, file) for id, file in files.items()]
    except (SetupError, PermanentError, TransientError) as error:
        return [Check(part, True, f"not looked up: {error}", warning=True)]
    finally:
        await platform.close()


async def _check(part: str, history: ChatHistory, id: str, file: ChannelFile) -> Check:
    channel = await history.channel(id)
    if not channel or channel.id != id or channel.parent:
        fault = f"{id} is no channel that the bot is in. Add the bot to it, or check the id; a thread's will not do."
    elif channel.archived:
        fault = f"#{channel.name} is archived."
    elif file.rules.owner and not await history.can_read(file.rules.owner, id):
        fault = f"its owner, {file.rules.owner}, is nobody who can read #{channel.name}. Check the id."
    else:
        return Check(part, True, f"#{channel.name}")
    return Check(part, True, f"{file.path.name}: {fault}", warning=True)
