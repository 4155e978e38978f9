import re
from pathlib import Path

import pytest

from agents.seam import ChannelRules
from agents.souls.roster import delegates

SLACK, DISCORD = "C024BE91L", "1093254875032215683"


def test_a_file_gives_each_of_its_channels_its_rules(files):
    files.soul("helper")
    files.channel(
        f"id: [{SLACK}, {DISCORD}]\nlead: Helper\nanswers: All\nbots: B01, 42\nowner: [U01, 7]\n"
        "repos: [acme/api, https://github.com/Acme/web.git]"
    )
    team = files.load()

    assert team.channel_rules(f"slack:T1:{SLACK}") == ChannelRules(True, frozenset({"B01"}), "U01")
    assert team.channel_rules(f"discord:9:{DISCORD}") == ChannelRules(True, frozenset({"42"}), "7")
    assert team.channel_rules("slack:T1:C999") == ChannelRules()
    assert team.channel_file(SLACK).repos == ("acme/api", "acme/web")
    assert team.channel_file(SLACK).instructions == "Be brief."
    assert [team.lead_of(channel).name for channel in (SLACK, "C999")] == ["helper", "orchestrator"]
    assert delegates(team.souls["orchestrator"], team.souls) == ["helper"]


@pytest.mark.parametrize(("keys", "repos"), [("", None), ("repos: []", ())])
def test_no_repos_key_allows_all_and_an_empty_list_none(files, keys, repos):
    files.channel(f"id: {SLACK}\n{keys}")
    assert files.load().channel_file(SLACK).repos == repos


@pytest.mark.parametrize(
    ("written", "id"),
    [
        (f"{SLACK} #help", SLACK),
        (f" #help\n  - {SLACK}", SLACK),
        (SLACK.lower(), SLACK),
        (f"slack:{SLACK}", SLACK),
        (f"<#{SLACK}|help desk>", SLACK),
        (f"[<#{SLACK}|>]", SLACK),
        (f"https://acme.slack.com/archives/{SLACK}/p1700000000000100?thread_ts=1.2", SLACK),
        (f"https://app.slack.com/client/T0123/{SLACK}", SLACK),
        (DISCORD, DISCORD),
        (f"<#{DISCORD}>", DISCORD),
        (f"https://discord.com/channels/81384788765712384/{DISCORD}/1234", DISCORD),
    ],
)
def test_an_id_is_taken_as_people_paste_it(files, written, id):
    files.channel(f"id: {written}")
    assert list(files.load().channels) == [id]


def test_people_and_bots_can_be_pasted_as_mentions(files):
    files.channel(
        f"id: {SLACK}\nbots:\n- <@U02|Pager Bot>\n- https://a.slack.com/services/B03\nowner: <@U01>"
    )
    assert files.load().channel_rules(SLACK) == ChannelRules(False, frozenset({"U02", "B03"}), "U01")


@pytest.mark.parametrize(
    ("keys", "line", "message"),
    [
        ("id: #general", 2, "not `#general`: in Slack, click the channel's name"),
        ("id: general", 2, "Copy Channel ID"),
        ("id: customers", 2, "Copy Channel ID"),
        ("id: [C01, #general]", 2, "not `#general`"),
        ("id:\n  - C01\n  - #general", 4, "not `#general`"),
        ("id: U024BE7LH", 2, "give the id of the channel"),
        ("id: 1.09325E+18", 2, "rounded as a number"),
        ("id: {a: b}", 2, "one value, or a list"),
        ("lead: helper", 1, "`id` is missing"),
        ("channel: C01", 2, "did you mean `id`?"),
        ("id: C01\nanswer: all", 3, "did you mean `answers`?"),
        ("id: C01\nanswers: yes", 3, "`mentions` or `all`"),
        ("id: C01\nlead: helpr", 3, "did you mean `helper`?"),
        (
            "id: C02\nlead: orchestrator",
            3,
            "`helper` already leads channel C02, by `channels` in souls/helper",
        ),
        ("id: C01\nbots: B01", 3, "`bots` needs an `owner`"),
        ("id: C01\nbots: B01\nowner: @Ada Lovelace", 4, "Copy member ID"),
        ("id: C01\nbots: B01\nowner: B01", 4, "give the id of the person"),
        ("id: C01\nbots: Datadog\nowner: U01", 3, "give the id of the bot"),
        ("id: C01\nbots: B01\nowner: [U01, U02]", 4, "must be one person"),
        ("id: C01\nbots: B01\nowner: 7", 3, "`owner` needs a Slack id too"),
        ("id: C01\nrepos: api", 3, "not in THREADCREW_REPOS, which has acme/api, acme/web"),
        ("id: C01\nrepos:", 3, "`repos: []` for none"),
    ],
)
def test_a_mistake_is_reported_once_with_its_line(files, keys, line, message):
    files.soul("helper", "channels: <#C02|help>")
    files.channel(keys)
    [problem] = files.problems()
    assert problem.startswith(f"channels/help.md:{line}: ")
    assert message in problem


def test_a_channel_has_one_file(files):
    files.channel("id: C01", "a")
    files.channel("id: [C02, <#C01>]", "b")
    assert files.problems() == ["channels/b.md:2: a.md is for channel C01 too; a channel has one file"]


def test_a_file_adds_instructions_without_replacing_the_lead(files):
    files.soul("helper", "channels: C01")
    files.channel("id: C01")
    assert files.load().lead_of("slack:T1:C01").name == "helper"


def test_other_files_in_the_folder_are_no_faults(files):
    for name in ("README.md", "_draft.md", ".help.md.swp", "help.md~", "ops.md.txt"):
        files.write(f"channels/{name}", "Some notes.")
    assert files.load().channels == {}
    assert files.warnings() == [
        "channels/ops.md.txt:1: this file is not read; a channel file's name ends in .md"
    ]


def test_the_manuals_example_loads(files):
    manual = (Path(__file__).parents[2] / "docs/channels.md").read_text()
    for name, content in re.findall(r"`(channels/\S+)`:\n\n```\w+\n(.*?)```", manual, re.DOTALL):
        files.write(name, content)
    files.soul("researcher")
    assert files.load().lead_of("slack:T1:C03SUPPORT").name == "researcher"
