import random
import shutil

import pytest

from agents.reload import watcher as watching
from agents.reload.watcher import Watcher

pytestmark = pytest.mark.usefixtures("trusted_stamps")

TOOLS = 'def {}() -> str:\n    """Do it."""\n    return "done"\n'
SKILL = "---\ndescription: Sorts.\n---\n{}"


def test_folders_that_did_not_exist_at_the_start_are_picked_up_and_let_go(files):
    watcher = Watcher(files.reader())
    assert watcher.current() is watcher.current()

    files.soul("helper")
    files.write("souls/helper/skills/sort/SKILL.md", SKILL.format("By date."))
    files.channel("id: C01\nlead: helper")
    assert watcher.current().lead_of("C01").skills["sort"].body == "By date."

    shutil.rmtree(files.path / "souls")
    shutil.rmtree(files.path / "channels")
    assert (list(watcher.current().souls), watcher.current().channels) == (["orchestrator"], {})


def test_a_save_that_keeps_the_stamp_is_seen_while_the_file_is_fresh(files, monkeypatch):
    monkeypatch.setattr("agents.souls.snapshot.CLOCK_TICK_NS", 10**20)
    monkeypatch.setattr("agents.souls.snapshot.stamp", lambda path: (1, 1, 1, 1) if path == file else None)
    file = files.channel("id: C01")
    watcher = Watcher(files.reader())
    files.channel("id: C02")
    assert list(watcher.current().channels) == ["C02"]


def test_a_file_that_an_editor_is_replacing_is_not_taken_for_deleted(files, monkeypatch):
    path = files.channel("id: C01")
    watcher = Watcher(files.reader())
    path.rename(f"{path}~")
    monkeypatch.setattr(watching.time, "sleep", lambda _: files.channel("id: C01", body="Be kind."))
    assert watcher.current().channel_file("C01").instructions == "Be kind."


def test_a_config_map_is_followed_through_its_swap(files):
    def publish(version):
        files.write(f"souls/..{version}/helper/SOUL.md", f"---\ndescription: Helps.\n---\n{version}")
        (souls / "..data_tmp").symlink_to(f"..{version}")
        (souls / "..data_tmp").rename(souls / "..data")

    souls = files.path / "souls"
    publish("first")
    (souls / "helper").symlink_to("..data/helper")
    watcher = Watcher(files.reader())
    before = watcher.current().souls["helper"]
    publish("later")
    shutil.rmtree(souls / "..first")

    assert (before.prompt, watcher.current().souls["helper"].prompt) == ("first", "later")
    assert before.folder.is_dir()


def test_a_broken_file_is_logged_once_and_holds_back_no_other(files, caplog):
    files.soul("helper", body="Old.")
    watcher = Watcher(files.reader())
    path = files.soul("helper", "tools: [exectue]", "New.")
    files.write("souls/helper/skills/sort/SKILL.md", SKILL.format("By date."))
    assert watcher.current().souls["helper"].skills
    files.channel("id: C01\nlead: helper")

    assert watcher.current().lead_of("C01").prompt == "Old."
    [logged] = caplog.messages
    assert logged.startswith(f"{path}:3: unknown tool `exectue`")

    files.soul("helper", "tools: [execute]", "New.")
    assert watcher.current().lead_of("C01").prompt == "New."


@pytest.mark.parametrize(
    ("name", "text"),
    [("SKILL.md", "By size."), ("SKILL.md", SKILL.format("")), ("SKILL.md", b"\xff"), ("notes.txt", "")],
)
def test_a_skill_that_is_broken_at_the_start_is_left_out_until_it_is_mended(files, caplog, name, text):
    files.soul("helper")
    files.write("souls/helper/skills/sort/SKILL.md", SKILL.format("By date."))
    files.write(f"souls/helper/skills/rank/{name}", text)
    watcher = Watcher(files.reader())
    assert list(watcher.current().souls["helper"].skills) == ["sort"]

    files.soul("helper", body="New.")
    assert watcher.current().souls["helper"].prompt == "New."
    [logged] = caplog.messages
    assert "skills/rank" in logged and logged.endswith(watching.LEFT_OUT)

    files.write("souls/helper/skills/rank/SKILL.md", SKILL.format("By size."))
    assert watcher.current().souls["helper"].skills["rank"].body == "By size."


def test_a_soul_that_is_still_named_stays_whole_until_it_is_not(files, caplog):
    files.soul("helper")
    files.write("souls/helper/tools.py", TOOLS.format("sort"))
    files.soul("shop", "needs_approval: buy")
    files.write("souls/shop/tools.py", TOOLS.format("buy"))
    files.channel("id: C01\nlead: helper")
    watcher = Watcher(files.reader())

    shutil.rmtree(files.path / "souls/helper")
    files.soul("shop", "needs_approval: order")
    files.write("souls/shop/tools.py", TOOLS.format("order"))
    assert watcher.current().souls["helper"].code
    assert watcher.current().souls["shop"].needs_approval == ("order",)
    assert "help.md:3: unknown soul `helper`" in caplog.text

    files.channel("id: C01")
    assert "helper" not in watcher.current().souls


def test_a_folder_that_cannot_be_listed_is_not_taken_for_empty(files):
    files.channel("id: C01")
    watcher = Watcher(files.reader())
    shutil.rmtree(files.path / "channels")
    files.write("channels", "Not a folder.")
    assert list(watcher.current().channels) == ["C01"]


def test_a_second_file_for_a_channel_does_not_displace_the_first(files):
    files.channel("id: C01", "z", "First.")
    watcher = Watcher(files.reader())
    files.channel("id: C01", "a", "Second.")
    assert watcher.current().channel_file("C01").instructions == "First."


def test_after_any_edits_the_team_is_sound_and_is_the_disks_if_that_is(files):
    chance, names = random.Random(1), ["a", "b", "c"]
    watcher = Watcher(files.reader())
    for step in range(120):
        name, other = chance.choice(names), chance.choice(names)
        match chance.randrange(5):
            case 0:
                shutil.rmtree(files.path / "souls" / name, ignore_errors=True)
            case 1:
                files.channel(chance.choice([f"id: C0{step % 2}\nlead: {other}", "id: ["]), "one", "x" * step)
            case _:
                files.soul(name, chance.choice(["", "", f"tools: {other}", "oops"]), "x" * (step + 1))
        if chance.random() < 0.6:
            current, disk = watcher.current(), files.reader().load(files.reader().scan().files)
            assert not current.problems.found
            assert disk.problems.found or (current.souls, current.channels) == (disk.souls, disk.channels)
