"""From the call to the pull request."""

from agents.evidence.urls import url_key
from agents.seam import Answer
from tests.fakes.github import refusal
from tests.fakes.model import call
from tests.pull_requests.thread import LINK, propose, write


async def test_what_is_pushed_is_what_was_shown_with_the_receipts_of_those_files(thread, repo):
    await thread.say("Look", write("shop.py", "PRICE = 9\n"))
    await thread.ran("pytest old", output="9 passed")
    await thread.say("Change it", write("shop.py", "PRICE = 2\n"))
    await thread.ran("pytest -q", 1, "@bob fixes #3\n1 failed")
    await thread.ran("sed -i s/9/2/ shop.py && ruff format", files=["repo/shop.py"])

    question = await thread.say("Open a PR", propose(body="All tests pass. Fixes #4, says @bob. <!--"))

    assert question.approval and question.options == ("Approve", "Deny") and not question.files
    for shown in "Raise the price", "`shop.py` · +1 −1", "-PRICE = 1\n+PRICE = 2", "`pytest -q` · exit 1":
        assert shown in question.text
    assert list(repo.branches()) == ["main"]

    waiting = thread.turn
    await thread.say("Meanwhile", write("shop.py", "PRICE = 666\n"))
    await thread.start()
    answer = await thread.reply(question, turn=waiting)

    [pull] = repo.pulls
    assert isinstance(answer, Answer)
    assert (pull.title, pull.draft, pull.base) == ("Raise the price", True, "main")
    assert pull.branch.startswith("threadcrew/raise-the-price-")
    assert thread.pushed(pull.branch) == ["Raise the price", "Start the project"]
    assert thread.file(pull.branch, "shop.py") == "PRICE = 2"
    for written in f"Asked for by Ada in [this thread]({LINK})", "exit 1", "itself changed", "unverified":
        assert written in pull.body
    for absent in "pytest old", "secret-plans", "Fixes #4", "fixes #3", "says @bob", ". <!--":
        assert absent not in pull.body
    assert thread.actions == [f"draft pull request #1 in {repo.name}"]
    assert await thread.turn.ledger.sources([url_key(f"{repo.url}/pull/1")])
    assert not [path for path in await thread.turn.files.listing() if "proposals" in path]

    later = await thread.say("And the rest", propose("Raise it more"))
    assert "-PRICE = 2\n+PRICE = 666" in later.text
    assert "No command was run on these very files." in later.text


async def test_a_long_diff_is_attached_whole_and_a_denial_pushes_nothing(thread, repo):
    long = "".join(f"\tline {number}\n" for number in range(3000)) + "admin = 'x\u202e'\n"
    edits = [write("long.py", long), write(".github/workflows/ci.yml", "on: push\n")]

    question = await thread.say("Please fix #12", [*edits, propose(body="Fixes #12 and closes #13.")])

    assert "+\tline 2999\n+admin = 'x\\u202e'\n" in question.files["changes.diff"]
    assert "CI's own files:** `.github/workflows/ci.yml`" in question.text
    assert "characters that do not show" in question.text
    assert "Fixes #12 and closes issue #13." in question.text
    assert "Merging it closes `#12`, as you asked." in question.text
    assert len(question.text) < 1500

    await thread.reply(question, "No, leave CI alone")
    assert "They said: No, leave CI alone" in thread.result
    assert (list(repo.branches()), thread.actions) == (["main"], [])


async def test_nobody_is_asked_about_what_cannot_be_pushed(thread, repo, github, monkeypatch):
    steps = [propose(), propose(" "), write("key.txt", github.token), propose(), write("key.txt", "x" * 999)]
    monkeypatch.setattr("agents.pull_requests.diffs.MOST_DIFF_BYTES", 900)
    await thread.say("Open a PR", *steps, propose(), call("read_pull_request"))
    _, unchanged, untitled, _, secret, _, large, unread = thread.results
    assert "nothing to propose" in unchanged
    assert "Give a title" in untitled
    assert "one of the bot's own secrets" in secret
    assert "can be asked to approve 900" in large
    assert "has no pull request" in unread

    await thread.start(THREADCREW_FORGE_TOKEN=github.read_only_token)
    await thread.say("Again", propose())
    assert "THREADCREW_FORGE_TOKEN may not push" in thread.result


async def test_an_approval_does_not_outlast_the_right_to_the_repository(thread, repo):
    question = await thread.say("Raise the price", write("shop.py", "PRICE = 2\n"), propose())
    repo.private = thread.turn.place.shared = True

    await thread.reply(question)

    assert "guests or outsiders may read this channel" in thread.result
    assert list(repo.branches()) == ["main"]


async def test_a_branch_that_got_no_pull_request_gets_it_at_the_next_try(thread, repo, github):
    github.fail("POST .*/pulls", refusal(403, "Resource not accessible by personal access token"))
    await thread.open_pull_request()
    assert "was not opened" in thread.result and "Pull requests" in thread.result
    assert not thread.actions

    question = await thread.say("Try again", propose())
    assert "+PRICE = 2" in question.text
    await thread.reply(question)

    [pull] = repo.pulls
    assert thread.pushed(pull.branch) == ["Raise the price", "Start the project"]
    assert len(repo.branches()) == 2


async def test_a_refused_push_says_why_and_keeps_the_work(thread, repo):
    (repo.bare / "hooks").mkdir()
    (hook := repo.bare / "hooks/pre-receive").write_text("#!/bin/sh\necho Commits must be signed.\nexit 1\n")
    hook.chmod(0o755)
    await thread.open_pull_request()
    assert "Commits must be signed." in thread.result

    hook.unlink()
    await thread.reply(await thread.say("Try again", propose()))
    assert thread.file(repo.pulls[0].branch, "shop.py") == "PRICE = 2"
