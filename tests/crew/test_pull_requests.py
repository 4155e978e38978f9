"""From a mention to a pull request, with the whole program."""

import re

from tests.fakes.github import FakeGitHub
from tests.fakes.model import call
from tests.fakes.package_index import PackageIndex
from tests.rig.death import die
from tests.rig.scripts import relay, team

SHOP = {
    "shop.py": "import abacus\n\n\ndef total(prices):\n    return abacus.add(prices[1:])\n",
    "test_shop.py": (
        "import unittest\n\nfrom shop import total\n\n\nclass Total(unittest.TestCase):\n"
        "    def test_total(self):\n        self.assertEqual(total([1, 2]), 3)\n"
    ),
    ".gitignore": "__pycache__/\n",
}
TESTS = "cd repo && python -m unittest"
BODY = "`total` skipped the first price. The tests pass now.\n\nFixes #1. Closes #2, as @alice wanted."


def announce(request):
    link = re.search(r"http\S+", request.results[-1])[0]
    return f"`total` skipped the first price. The tests pass, and I opened [a draft pull request]({link})."


async def test_from_a_mention_through_two_kills_to_a_merged_pull_request(crew, chat, model, gitea):
    repo = gitea.repository(SHOP)
    for title in "The total is wrong", "Something else":
        repo.api("POST", "/issues", title=title)
    model.script = team(
        orchestrator=call("coder", task="Fix the total and open a pull request.", handoff=True),
        coder=[
            call("open_repo", repo=repo.name),
            call("execute", command=TESTS),
            call("install_packages", names=["abacus"]),
            call("execute", command=TESTS),
            call("edit_file", file_path="repo/shop.py", old_string="prices[1:]", new_string="prices"),
            call("execute", command=TESTS),
            call("open_pull_request", title="Count the first price", body=BODY),
            announce,
        ],
    )
    with PackageIndex() as index:
        index.add_wheel("abacus", "1.0", {"abacus.py": "add = sum\n"})
        crew.env |= repo.env | index.environment
        crew.constants[after_the_push := "agents.pull_requests.publish._follow_in_workspace"] = die
        first = await crew.start()
        question = await crew.ask(f"Please fix #1 in {repo.name} and open a PR")
    _, missing, _, failing, _, passing = model.requests[-1].results
    assert "No module named 'abacus'" in missing and "2 != 3" in failing and "[exit 0]" in passing
    assert "+    return abacus.add(prices)" in question.text

    await chat.press(question, "Approve")
    await first.ended()
    del crew.constants[after_the_push]
    posted = chat.hold("post", containing="I opened")
    await crew.start()
    await posted.landed.wait()
    await crew.restart(kill=True)
    await crew.idle()

    [pull] = repo.api("GET", "/pulls")
    _, answer = crew.answers(question.thread)
    assert pull["html_url"] in answer.raw and "unverified" not in answer.text
    assert (pull["title"], pull["draft"]) == ("WIP: Count the first price", True)
    assert f"`{TESTS}` · exit 0" in pull["body"] and "exit 1" not in pull["body"]
    assert re.search(r"Asked for by \w+ in \[this thread\]\(http", pull["body"])
    assert "unverified" not in pull["body"]
    assert set(repo.branches()) == {"main", pull["head"]["ref"]}
    assert repo.git("log", "--format=%s", f"origin/main..{pull['head']['sha']}") == "Count the first price"
    assert gitea.token not in crew.log + "".join(request.text for request in model.requests)

    repo.merge(pull["number"])
    assert repo.git("show", f"{repo.branches()['main']}:shop.py").endswith("abacus.add(prices)")
    assert [repo.api("GET", f"/issues/{number}")["state"] for number in (1, 2)] == ["closed", "open"]


async def test_a_long_diff_comes_before_the_buttons_or_nobody_is_asked(crew, chat, model, tmp_path):
    async with FakeGitHub(tmp_path) as github:
        repo = github.repository(SHOP)
        model.script = team(
            orchestrator=call("coder", task="Add the prices and open a pull request.", handoff=True),
            coder=[
                call("open_repo", repo=repo.name),
                call("write_file", file_path="repo/prices.txt", content="100\n" * 999 + "the last\n"),
                call("open_pull_request", title="Add the prices", body=""),
                relay,
            ],
        )
        await crew.start(**repo.env)
        chat.fail("upload", status=403)

        unasked = await crew.ask("Add the prices")
        attached = await crew.ask("Add the prices")
        question = await crew.answer(attached, 2)

    assert "could not be posted" in unasked.text and "Approve" not in unasked.buttons
    assert attached.files["changes.diff"].endswith(b"+100\n+the last\n")
    assert question.buttons == ["Approve", "Deny"] and "changes.diff" in question.text
