"""`open_repo` in a thread that has a pull request, and what the operator has to know beforehand."""

from types import SimpleNamespace

import pytest

from agents.forges import open_forge
from agents.pull_requests.checks import check_souls
from agents.repos.config import Repository
from tests.fakes.github import refusal
from tests.fakes.model import call


async def test_opening_again_brings_what_people_pushed_and_after_the_merge_the_target(thread, repo, github):
    await thread.open_pull_request()
    steps = call("open_repo", repo=repo.name), call("read_file", file_path="repo/NEWS.md")

    repo.push({"NEWS.md": "On the branch.\n"}, repo.pulls[0].branch)
    await thread.say("What is new?", *steps)
    assert "open pull request #1" in thread.results[0] and "On the branch." in thread.results[1]

    github.fail("GET .*/pulls/1", refusal(403, "No"))
    await thread.say("And now?", *steps)
    assert "may be out of date" in thread.results[0] and "On the branch." in thread.results[1]

    repo.merge(1)
    head = repo.push({"NEWS.md": "After the merge.\n"})
    await thread.say("And now?", *steps)
    assert "#1 was merged" in thread.results[0] and head[:12] in thread.results[0]
    assert "After the merge." in thread.results[1]


async def test_a_repository_that_is_public_only_to_those_who_sign_in_is_private(github, repo):
    forge = open_forge("github", repo.url, github.token)
    assert not (await forge.repository()).private
    github.fail("GET .*/info/refs", refusal(401, "Must authenticate"))
    assert (await forge.repository()).private


async def test_the_doctor_notices_a_coder_without_the_tools():
    older = SimpleNamespace(tools=["execute", "open_repo"])
    [check] = await check_souls([older])
    assert check.warning and "No soul has open_pull_request, read_pull_request." in check.detail
    assert not await check_souls([older, SimpleNamespace(tools=["open_pull_request", "read_pull_request"])])


@pytest.mark.parametrize(
    ("written", "is_it"),
    [
        ("https://github.com/Acme/Shop/issues/41", True),
        ("<https://www.github.com/acme/shop/blob/main/a.py#L3>", True),
        ("github.com/acme/shop", True),
        ("git@github.com:acme/shop.git", True),
        ("acme/shop#41", True),
        ("acme/shop-admin", False),
        ("https://github.com.example/acme/shop", False),
    ],
)
def test_a_repository_is_known_by_any_of_its_addresses(written, is_it):
    assert Repository("https://github.com", "acme/shop").is_called(written) == is_it
