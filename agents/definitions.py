"""All that the operator's files define: the souls and the channel files, checked together."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from agents.catalogue import VOCABULARY
from agents.channels.file import ChannelFile
from agents.channels.loader import channels_from, scan_channels
from agents.config import TeamConfig
from agents.seam import ChannelRules
from agents.souls.loader import built_in_files, souls_from
from agents.souls.problems import Problems
from agents.souls.roster import lead_of
from agents.souls.snapshot import Scan, Snapshot
from agents.souls.soul import Soul


@dataclass(frozen=True)
class Definitions:
    files: Snapshot
    """The operator's files that it was loaded from."""
    souls: dict[str, Soul]
    paths: dict[str, Path]
    """Each soul's SOUL.md."""
    channels: dict[str, ChannelFile]
    problems: Problems

    def channel_file(self, channel: str) -> ChannelFile | None:
        """Take a channel as `Turn.channel` names it."""
        return self.channels.get(channel.rpartition(":")[2])

    def channel_rules(self, channel: str) -> ChannelRules:
        file = self.channel_file(channel)
        return file.rules if file else ChannelRules()

    def lead_of(self, channel: str) -> Soul:
        return lead_of(channel, self.souls, self.channel_file(channel))


class DefinitionReader:
    def __init__(self, souls: Path, channels: Path | None, repos: Collection[str] = ()) -> None:
        self._souls, self._channels, self._repos = souls, channels, repos
        self._built_in = built_in_files(souls)

    @classmethod
    def of(cls, config: TeamConfig) -> "DefinitionReader":
        return cls(config.souls, config.channels, config.repos.names)

    def scan(self) -> Scan:
        scan = Scan()
        scan.add_souls(self._souls)
        if self._channels:
            scan_channels(scan, self._channels)
        return scan

    def load(self, files: Snapshot) -> Definitions:
        """The result may be used only if its `problems` has found none."""
        problems = Problems()
        team = souls_from({**self._built_in, **files}, VOCABULARY, problems)
        channels = channels_from(files, team, self._repos, problems)
        return Definitions(files, team.souls, team.paths, channels, problems)

    def for_start_up(self, loaded: Definitions) -> Definitions:
        """Leave out the faulty skills, since a soul works without them. Any other fault raises `SetupError`."""
        skills = {path for path, _, _ in loaded.problems.found if self._is_among_skills(path)}
        if skills:
            rest = self.load({path: saved for path, saved in loaded.files.items() if path not in skills})
            if not rest.problems.found:
                return rest
        loaded.problems.raise_any()
        return loaded

    def _is_among_skills(self, path: Path) -> bool:
        return path.is_relative_to(self._souls) and path.relative_to(self._souls).parts[1:2] == ("skills",)


def read_for_start_up(config: TeamConfig) -> Definitions:
    reader = DefinitionReader.of(config)
    return reader.for_start_up(reader.load(reader.scan().files))


def read_definitions(config: TeamConfig) -> Definitions:
    """Read the files as they are now. One `SetupError` lists every problem."""
    reader = DefinitionReader.of(config)
    definitions = reader.load(reader.scan().files)
    definitions.problems.raise_any()
    return definitions
