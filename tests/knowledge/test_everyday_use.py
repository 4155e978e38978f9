"""Periods, names and links as models write them, and what the channel then reads."""

import re
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from agents.tools import chat_dates
from tests.fakes.model import call

PARIS = ZoneInfo("Europe/Paris")


def test_weeks_and_months_in_words_are_whole(monkeypatch):
    class Wednesday(datetime):
        @classmethod
        def now(cls, zone):
            return datetime(2026, 4, 1, 15, 30, tzinfo=zone)

    monkeypatch.setattr(chat_dates, "datetime", Wednesday)
    expected = {
        ("this week", None): ["03-30 00:00"],
        ("This Month", None): ["04-01 00:00"],
        ("this year", None): ["01-01 00:00"],
        ("last week", "last_week"): ["03-23 00:00", "03-30 00:00"],
        ("last week", "this week"): ["03-23 00:00", "03-30 00:00"],
        ("last month", "last month"): ["03-01 00:00", "04-01 00:00"],
        ("February", "February"): ["02-01 00:00", "03-01 00:00"],
        ("2026-02", "2026-02"): ["02-01 00:00", "03-01 00:00"],
        ("March 2", "March 2"): ["03-02 00:00", "03-03 00:00"],
        ("3 days ago", "3 days ago"): ["03-29 00:00", "03-30 00:00"],
        ("past week", None): ["03-25 15:30"],
        ("the last 2 days", "the last 2 days"): ["03-30 15:30", "04-01 15:30"],
        ("last 24 hours", "now"): ["03-31 15:30", "04-01 15:30"],
    }
    for given, moments in expected.items():
        period = filter(None, chat_dates.parse_period(*given, PARIS))
        assert [f"{datetime.fromtimestamp(each, PARIS):%m-%d %H:%M}" for each in period] == moments, given


async def said_by(bot, name, channel, text, **more):
    message = replace(bot.world.say(channel, text, "U7"), author_name=name, **more)
    bot.world.messages[message.id] = message
    await bot.index.put([message])
    return message


async def test_handles_bots_unwanted_filters_and_dressed_links_are_understood(bot):
    one = await said_by(bot, "ada.lovelace", "general", "rollout one")
    await said_by(bot, "Grafana", "random", "rollout two", from_bot=True)
    cases = [
        *(({"author": name}, "one") for name in ("Ada", "Ada Lovelace", "@ada.lovelace")),
        ({"author": "Grafana (a bot)"}, "two"),
        *(({"channel": word, "author": word}, "one two") for word in ("all", "None", "*")),
    ]
    links = [form.format(one.permalink) for form in ("`{}`", "**{}**", "[{}]", "请看{}。")]
    calls = [call("search_chat", query="rollout", **how) for how, _ in cases]
    await bot.ask("Find it", calls + [call("read_chat", target=link) for link in links])
    found = [" ".join(sorted(re.findall(r"rollout (\w+)", result))) for result in bot.results]
    assert found == [expected for _, expected in cases] + ["one"] * len(links)


async def test_a_long_title_keeps_its_date_in_the_footer(bot):
    channel = "incident-" + "x" * 71
    bot.world.rooms[channel] = bot.world.rooms["general"]
    bot.world.refresh_lists()
    said = await said_by(bot, "Maximiliane " * 6 + "Meier", channel, "The outage lasted 47 minutes.")
    answer = f"It lasted [47 minutes]({said.permalink})."
    posted = await bot.ask("How long?", call("search_chat", query="outage"), answer)
    assert re.search(r"Sources:\*\* \[Maximiliane .* in #incident-x+…, \d+ \w+ \d{4}\]", posted)


async def test_a_search_that_found_nothing_counts_as_nothing_read(bot):
    def steps(answer):
        return call("researcher", task="Look", handoff=True), call("search_chat", query="hosting"), answer

    assert "No source was read" in await bot.ask("Cost?", *steps("Hosting is cheap."), channel="random")
    await bot.said("general", "Hosting is cheap.")
    assert "No source was read" not in await bot.ask("Cost?", *steps("Hosting is cheap."), channel="random")
