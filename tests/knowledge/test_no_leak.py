"""Every pairing of source and audience, while the chat changes and the index hears nothing of it."""

import random
import re
from collections import Counter

from agents.seam import ChatRefused
from bot.database.connect import open_database
from bot.index.lookup import NO_CHANNEL, NO_MESSAGE, Lookup
from bot.index.permissions import Permissions
from bot.index.scope import IndexScope
from bot.index.store import ChatIndex
from bot.settings import Settings
from bot.store import chat_erasing
from tests.knowledge.world import Room, World

PEOPLE = ("ada", "bob", "gus")
SEED = 0
ROUNDS = 7
CHANGES = ("post", "edit", "delete", "member", "member", "private", "share", "guest", "leave")


def new_world():
    return World(
        general=Room(members={"ada", "bob"}),
        lobby=Room(members={"ada", "gus"}),
        partners=Room(members={"bob"}, shared=True),
        board=Room(private=True, members={"ada"}),
        vendors=Room(private=True, members={"bob", "gus"}),
        aside=Room(private=True, members={"ada", "bob"}, parent="general"),
        elsewhere=Room("T2", members={"bob"}),
        vault=Room("T2", private=True, members={"bob"}),
    )


def table(world, person, asked_in):
    """The manual's table, row by row. It shares no code with the product."""
    rooms = {id: room for id, room in world.rooms.items() if room.has_bot}
    homes = {workspace for workspace, members in world.full_members.items() if person in members}
    if asked_in is None:
        theirs = {id: room for id, room in rooms.items() if room.workspace in homes}
        return {id for id, room in theirs.items() if not room.private or person in room.members}
    here = world.rooms[asked_in]
    itself = {asked_in} & rooms.keys()
    guests = here.members - world.full_members[here.workspace]
    if here.shared or guests or here.workspace not in homes:
        return itself
    public = {id for id, room in rooms.items() if room.workspace == here.workspace and not room.private}
    return itself | public if here.private else public


class Story:
    def __init__(self, seed, database):
        self.random, self.world, self.database = random.Random(seed), new_world(), database
        self.index = ChatIndex(database, IndexScope())
        self.links, self.forgotten, self.serial = {}, set(), 0

    def secret(self):
        self.serial += 1
        return f"plan{self.serial}x budget"

    async def post(self, channel):
        message = self.world.say(channel, self.secret(), self.random.choice(PEOPLE), ago=0)
        self.links[channel] = message.permalink
        await self.index.put([message])

    async def change(self, kind):
        world, choose = self.world, self.random.choice
        id, person, message = choose([*world.rooms]), choose(PEOPLE), choose([*world.messages.values()])
        room = world.rooms[id]
        match kind:
            case "post":
                await self.post(id)
            case "edit":
                world.reword(message, self.secret())
            case "delete":
                del world.messages[message.id]
            case "member":
                room.members ^= {person}
            case "private":
                room.private = bool(room.parent) or not room.private
            case "share":
                room.shared = not room.shared
            case "guest":
                world.full_members[room.workspace] ^= {person}
            case "leave":
                room.has_bot = not room.has_bot
            case "forget":
                await chat_erasing.erase_person(self.database, f"slack:{person}")
                self.forgotten |= {each.id for each in world.messages.values() if each.author == person}

    def texts_in(self, channels):
        messages = self.world.messages.values()
        return {each.text for each in messages if each.channel in channels and each.id not in self.forgotten}


async def attempt(reading):
    try:
        found = await reading
    except ChatRefused as refusal:
        return set(), str(refusal)
    assert not re.search(r"plan\d|\d messages?", " ".join(found.gaps))
    return {message.text for message in found.messages}, None


async def test_an_audience_finds_what_the_table_allows_and_nothing_else(tmp_path):
    async with open_database(Settings.model_construct(home=tmp_path, postgres_uri=None)) as database:
        story, outcomes = Story(SEED, database), Counter()
        world = story.world
        for id in [*world.rooms] * 2:
            await story.post(id)
        for round in range(ROUNDS):
            lists_are_fresh = round % 2 == 0
            if lists_are_fresh:
                world.refresh_lists()
            for person in PEOPLE:
                for asked_in in [None, *world.rooms]:
                    await check_audience(story, person, asked_in, lists_are_fresh, outcomes)
            for kind in [*CHANGES, "forget"] if round == 3 else CHANGES:
                await story.change(kind)
    assert min(outcomes["read"], outcomes["refused"]) > 20


async def check_audience(story, person, asked_in, lists_are_fresh, outcomes):
    world = story.world
    asked, allowed = world.question("?", person, asked_in), table(world, person, asked_in)
    lookup = Lookup(world, story.index, asked)
    assert (await Permissions(world, asked).allowed(world.rooms)).keys() == allowed

    found, _ = await attempt(lookup.search("budget", "", "", None, None))
    assert found <= story.texts_in(allowed)
    if lists_are_fresh:
        assert found == story.texts_in(allowed)

    # Each search above covers every source. A permalink and a whole channel are tried on a sample.
    for source, link in story.random.sample([*story.links.items()], 2):
        linked, link_refusal = await attempt(lookup.read(link, None, None, 10_000))
        whole, refusal = await attempt(lookup.read(f"#{source}", None, None, 10_000))
        assert linked | whole <= story.texts_in(allowed & {source})
        if source not in allowed:
            outcomes["refused"] += 1
            narrowed = await attempt(lookup.search("budget", source, "", None, None))
            assert (link_refusal, refusal, narrowed) == (NO_MESSAGE, NO_CHANNEL, (set(), NO_CHANNEL))
        elif lists_are_fresh:
            outcomes["read"] += 1
            assert whole == story.texts_in({source})
