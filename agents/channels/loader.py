"""Reads the channel files, and checks them against the souls and the allowed repositories."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from agents.channels.file import ChannelFile
from agents.channels.ids import BOT, CHANNEL, PERSON, IdKind, platform_of
from agents.seam import ChannelRules
from agents.souls.document import Document, read_document
from agents.souls.loader import Loaded
from agents.souls.problems import Problems, unknown
from agents.souls.snapshot import Kind, Scan, Snapshot

KEYS = ("id", "lead", "answers", "bots", "owner", "repos")
ANSWERS = ("mentions", "all")
_OTHER_WORDS = {
    "channel": "id",
    "channels": "id",
    "channel_id": "id",
    "soul": "lead",
    "repositories": "repos",
}
_NOTES = ("name", "title", "description")
"""Keys that people add for each other. They are passed over."""
_NOT_MARKDOWN = (".txt", ".yaml", ".yml", ".markdown")
_BARE_NAME = re.compile(
    r"""(^\w+:[ ]*(?!.*\n[ ]*-)|^[ ]*-[ ]+|[\[,][ ]*)([#@]\w[^,\]\n"'\\]*)""", re.MULTILINE
)
_ITEM = re.compile(r"<[^>]*>|[^\s,;]+")


def scan_channels(scan: Scan, folder: Path) -> None:
    for entry in scan.entries(folder):
        if entry.name.startswith(("_", "~$")) or entry.stem.lower() == "readme":
            continue
        if entry.suffix.lower() == ".md":
            # Kubernetes removes the link of a deleted file a moment after its target.
            if entry.exists() or not entry.is_symlink():
                scan.add_file(entry, Kind.CHANNEL)
        elif entry.suffix.lower() in _NOT_MARKDOWN:
            scan.add_fault(entry, Kind.IGNORED, "this file is not read; a channel file's name ends in .md")
        elif entry.is_dir() and any(entry.glob("*.md")):
            scan.add_fault(entry, Kind.IGNORED, f"folders are not read; move its files up to {folder}")


def channels_from(
    files: Snapshot, team: Loaded, repos: Collection[str], problems: Problems
) -> dict[str, ChannelFile]:
    """Give each channel's file, by the channel's id. `repos` has the allowed repositories as `owner/name`."""
    channels: dict[str, ChannelFile] = {}
    for path, saved in files.items():
        if saved.kind is not Kind.CHANNEL or saved.fault:
            continue
        if not (document := read_document(path, saved.text, problems, first_key="id", tidy=_quote_names)):
            continue
        for id, file in _read(document, team, repos).items():
            if (first := channels.setdefault(id, file)) is not file:
                document.complain(
                    ("id",), f"{first.path.name} is for channel {id} too; a channel has one file"
                )
    return channels


def _quote_names(front_matter: str) -> str:
    """YAML takes `#general` for a comment and refuses `@ada`. As text, they get a message about ids."""
    return _BARE_NAME.sub(r'\1"\2"', front_matter)


def _read(document: Document, team: Loaded, repos: Collection[str]) -> dict[str, ChannelFile]:
    meant = _check_keys(document)
    ids = _ids(document, "id", CHANNEL)
    if not document.values.get("id") and "id" not in meant:
        document.complain(("id",), f"`id` is missing: {CHANNEL.where}")
    lead = _lead(document, ids, team)
    allowed = _repos(document, repos)
    return {
        id: ChannelFile(document.path, document.body, lead, rules, allowed)
        for id, rules in _rules(document, ids).items()
    }


def _check_keys(document: Document) -> set[str]:
    """Report the unknown keys, and give the known ones that they seem to stand for."""
    meant = set()
    for key in document.values.keys() - {*KEYS, *_NOTES}:
        if key in _OTHER_WORDS:
            meant.add(_OTHER_WORDS[key])
            document.complain((key,), f"unknown key `{key}`; did you mean `{_OTHER_WORDS[key]}`?")
        else:
            document.complain((key,), unknown("key", key, KEYS))
    return meant


def _items(document: Document, key: str) -> list[tuple[int, str]]:
    """Give a key's values, each with its place in the list. One line may hold several."""
    value = document.values.get(key, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str | None) for each in values):
        document.complain((key,), f"`{key}` must be one value, or a list such as [a, b]")
        return []
    return [(index, item) for index, each in enumerate(values) for item in _ITEM.findall(each or "")]


def _ids(document: Document, key: str, kind: IdKind) -> list[str]:
    ids = []
    faults: dict[int, str] = {}
    for index, item in _items(document, key):
        try:
            ids.append(kind.parse(item))
        except ValueError as error:
            faults.setdefault(index, f"`{key}`: {error}")
    for index, fault in faults.items():
        document.complain((key, index), fault)
    return list(dict.fromkeys(ids))


def _lead(document: Document, ids: Sequence[str], team: Loaded) -> str | None:
    if "lead" not in document.values:
        return None
    lead = document.values["lead"]
    if not isinstance(lead, str):
        document.complain(("lead",), "`lead` must be the name of one soul")
        return None
    lead = lead.strip().lower()
    if lead not in team.paths:
        document.complain(("lead",), unknown("soul", lead, team.paths))
    for soul in team.souls.values():
        if soul.name != lead and (shared := sorted({*ids} & {*soul.channels})):
            text = (
                f"`{soul.name}` already leads channel {shared[0]}, by `channels` in {team.paths[soul.name]}"
            )
            document.complain(("lead",), f"{text}; a channel has one lead, so remove one of the two")
    return lead


def _rules(document: Document, ids: Sequence[str]) -> dict[str, ChannelRules]:
    answers = str(document.values.get("answers", ANSWERS[0])).strip().lower()
    if answers not in ANSWERS:
        document.complain(("answers",), f"`answers` must be `mentions` or `all`, not `{answers[:80]}`")
    bots, owners = _ids(document, "bots", BOT), _ids(document, "owner", PERSON)
    if document.values.get("bots") and not document.values.get("owner"):
        text = "`bots` needs an `owner`: the id of the person whose rights and budget their turns use"
        document.complain(("bots",), text)
    owner_on = {platform_of(owner): owner for owner in owners}
    if len(owner_on) < len(owners):
        document.complain(("owner",), "`owner` must be one person, or one for Slack and one for Discord")

    rules = {}
    for id in ids:
        owner = owner_on.get(platform_of(id), "")
        here = frozenset(bot for bot in bots if owner and platform_of(bot) == platform_of(id))
        rules[id] = ChannelRules(answers == "all", here, owner if here else "")
    if ids and owners:
        _check_platforms(document, bots, rules)
    return rules


def _check_platforms(document: Document, bots: Sequence[str], rules: dict[str, ChannelRules]) -> None:
    """A bot can start a turn only where the file has a channel and an owner on its platform."""
    working = {bot for each in rules.values() for bot in each.bots}
    for bot in bots:
        if bot not in working:
            platform = platform_of(bot)
            lacking = "owner" if platform in map(platform_of, rules) else "id"
            text = f"bot {bot} is on {platform}, so `{lacking}` needs a {platform} id too"
            (document.warn if working else document.complain)(("bots",), text)


def _repos(document: Document, allowed: Collection[str]) -> tuple[str, ...] | None:
    if "repos" not in document.values:
        if ("repos",) in document.lines:
            document.complain(
                ("repos",), "`repos` is empty; write `repos: []` for none, or remove it for all"
            )
        return None
    known = {name.lower() for name in allowed}
    names = []
    for index, item in _items(document, "repos"):
        name = "/".join(re.split("[/:]", item.lower().rstrip("/").removesuffix(".git"))[-2:])
        names.append(name)
        if name not in known:
            choices = f"which has {', '.join(sorted(known))}" if known else "which is not set"
            document.complain(("repos", index), f"`{name[:80]}` is not in THREADCREW_REPOS, {choices}")
    return tuple(dict.fromkeys(names))
