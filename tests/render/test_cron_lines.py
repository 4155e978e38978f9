import pytest

from bot.render import discord, slack


@pytest.mark.parametrize("line", ["* * * * *", "* * * * * /bin/backup", "* 9-17 * * 1,3", "* */2 * * *"])
@pytest.mark.parametrize("before", ["", "Use this:\n"])
def test_a_schedule_keeps_its_stars(before, line):
    assert slack.render(before + line)[0].replace("\u00ad", "").endswith(line)
    assert discord.render(before + line)[0].replace("\\", "").endswith(line)


def test_rules_and_bullets_are_no_schedules():
    assert slack.render("* * *") == slack.render("* * * * * * * *") == slack.render("---")
    assert slack.render("* 1 2 3 4\n* 2 * 3 * 4") == ["• 1 2 3 4\n• 2 * 3 * 4"]
