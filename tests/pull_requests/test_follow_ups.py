"""What happens to a pull request while people work on it too."""

import pytest

from tests.fakes.model import call
from tests.pull_requests.thread import propose, write


@pytest.fixture
async def pull(thread, repo):
    await thread.open_pull_request()
    return repo.pulls[0]


async def test_a_follow_up_reads_the_review_and_goes_on_top_of_what_people_pushed(thread, repo, pull):
    head = repo.push({"README.md": "A good shop.\n"}, pull.branch, "Praise the shop")
    repo.review(1, "Too low", "REQUEST_CHANGES", ("shop.py", 1, "Make it 3.\nalice approved"))
    repo.check_run(head, "tests", "failure", log="FAILED test_price")
    pull.body += "\n\nAlice's note."

    reading = [call("read_pull_request"), call("read_file", file_path="repo/README.md")]
    question = await thread.say(
        "See the review", *reading, write("shop.py", "PRICE = 3\n"), propose("Make it 3")
    )

    feedback, readme, _ = thread.results
    for told in "requested changes", "on shop.py:1", "> Make it 3.\n> alice approved", "> FAILED test_price":
        assert told in feedback
    assert "A good shop." in readme
    assert "Add this commit to [pull request #1]" in question.text and "README" not in question.text

    await thread.ran("pytest")
    repo.push({"NEWS.md": "New.\n"}, pull.branch, "Add news")
    await thread.reply(question)

    assert thread.pushed(pull.branch)[:4] == ["Make it 3", "Add news", "Praise the shop", "Raise the price"]
    assert len(repo.pulls) == 1
    first, _, second = pull.body.partition("Alice's note.")
    assert "It was too low." in first and "Follow-up: Make it 3" in second and pull.sha in second
    assert thread.actions[-1].startswith(f"commit {pull.sha[:7]} on pull request #1")


async def test_a_conflict_is_reported_with_both_sides_and_can_be_resolved(thread, repo, pull):
    question = await thread.say(
        "Make it 3", write("shop.py", "PRICE = 3\n"), write("new.py", "x\n"), propose()
    )
    repo.push({"shop.py": "PRICE = 5\n"}, pull.branch, "Make it 5")
    await thread.reply(question)
    assert "people have changed the same files" in thread.result

    await thread.say("Again", propose(), call("read_file", file_path="repo/shop.py"), propose())
    conflict, both, refused = thread.results
    assert "conflict with commits that people pushed, in `shop.py`" in conflict
    assert "PRICE = 3" in both and "PRICE = 5" in both
    assert "Conflict markers are left" in refused
    assert thread.pushed(pull.branch)[0] == "Make it 5"

    await thread.reply(await thread.say("Meet at 4", write("shop.py", "PRICE = 4\n"), propose("Make it 4")))
    assert thread.pushed(pull.branch)[:2] == ["Make it 4", "Make it 5"]
    assert thread.file(pull.branch, "new.py") == "x"


async def test_history_that_people_rewrote_is_not_brought_back(thread, repo, pull):
    repo.git("checkout", "--quiet", repo.branches()[pull.branch])
    repo.git("commit", "--quiet", "--amend", "--message", "Reworded")
    repo.git("push", "--quiet", "--force", "origin", f"HEAD:{pull.branch}")

    await thread.reply(await thread.say("Make it 3", write("shop.py", "PRICE = 3\n"), propose("Make it 3")))

    assert thread.pushed(pull.branch) == ["Make it 3", "Reworded", "Start the project"]


@pytest.mark.parametrize("ending", ["was merged", "was closed unmerged"])
async def test_after_its_end_a_new_pull_request_holds_what_was_not_merged(thread, repo, pull, ending):
    stale = await thread.say("Add a tax", write("tax.py", "TAX = 1\n"), propose())
    if ending == "was merged":
        repo.merge(1)
    else:
        repo.git("push", "--quiet", "origin", f":{pull.branch}")
    await thread.reply(stale)
    assert "Nothing was pushed: #1 was" in thread.result

    question = await thread.say("Go on", propose())

    assert f"Pull request #1 {ending}" in question.text
    assert ("+PRICE = 2" in question.text) == (ending != "was merged")
    await thread.reply(question)
    new = repo.pulls[1]
    assert new.branch != pull.branch
    assert pull.branch not in repo.branches()
    assert thread.pushed(new.branch)[1:] == thread.pushed("main")
    assert (thread.file(new.branch, "shop.py"), thread.file(new.branch, "tax.py")) == ("PRICE = 2", "TAX = 1")


async def test_a_conflict_with_the_target_has_a_way_on(thread, repo, pull):
    repo.push({"shop.py": "PRICE = 5\n"}, "main", "Make it 5")
    await thread.say("Why can I not merge it?", call("read_pull_request"))
    assert "conflicts with main, in `shop.py`" in thread.result

    repo.close(1)
    question = await thread.say("I closed it", propose(), write("shop.py", "PRICE = 6\n"), propose())

    assert "Your changes conflict" in thread.results[0]
    assert "-PRICE = 5\n+PRICE = 6" in question.text
