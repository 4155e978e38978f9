"""What every forge has to do, against a real Gitea and the fake of GitHub. Then what only GitHub does."""

import time

import httpx
import pytest
from aiohttp import web

from agents.forges import open_forge
from agents.forges.github import api_root
from agents.forges.interface import ForgeError
from tests.fakes.github import refusal
from tests.rig.postgres import free_port

BRANCH = "threadcrew/fix-1a2b"


@pytest.fixture(params=["github", "gitea"])
def kind(request):
    return request.param


@pytest.fixture
def server(request, kind, github):
    return github if kind == "github" else request.getfixturevalue("gitea")


async def test_a_pull_request_from_its_opening_to_its_merge(kind, server):
    repo = server.repository({"app.py": "a = 1\n"}, private=True)
    commit = repo.push({"app.py": "a = 2\nb = 3\n"}, BRANCH)
    forge = open_forge(kind, f"{repo.url}.git/", server.token)
    info = await forge.repository()
    assert (info.name, info.private, info.default_branch, info.can_push) == (repo.name, True, "main", True)
    await forge.check_push()
    assert await forge.find_pull_request(BRANCH, "main") is None

    # The operator's address goes on working after a renaming.
    repo.rename(f"{repo.name.partition('/')[2]}-renamed")
    assert (await forge.repository()).name == repo.name
    await forge.check_push()
    opened = await forge.create_pull_request(BRANCH, "main", "Größe ändern", "Why.")
    assert (opened.number, opened.state, opened.draft, opened.head) == (1, "open", True, commit)
    assert opened.title.endswith("Größe ändern")
    assert await forge.find_pull_request(BRANCH, "main") == opened
    assert await forge.find_pull_request("threadcrew/another", "main") is None
    with pytest.raises(ForgeError, match="already exists"):
        await forge.create_pull_request(BRANCH, "main", "Again", "")
    await forge.set_body(1, "More.")
    changed = await forge.pull_request(1)
    assert (changed.body, changed.title) == ("More.", opened.title)

    # Both servers give three items a page.
    for number in range(4):
        repo.comment(1, f"Comment {number}")
        repo.review(1, f"Review {number}", "COMMENT")
    repo.review(1, "Not yet", "REQUEST_CHANGES", ("app.py", 2, "Why 3?"))
    repo.review(1, "Unsent", "PENDING")
    comments = await forge.comments(1)
    assert {(each.text, each.verdict, each.path, each.line) for each in comments} == {
        *((f"{word} {number}", "", "", None) for word in ("Comment", "Review") for number in range(4)),
        ("Not yet", "requested changes", "", None),
        ("Why 3?", "", "app.py", 2),
    }
    assert len(comments) == 10
    assert all(each.author == "alice" and "/pull" in each.url for each in comments)

    assert await forge.checks(commit) == []
    states = {"lint": "success", "docs": "pending", "types": "error", "tests": "failure", "size": "success"}
    for name, state in states.items():
        repo.status(commit, name, "pending")
        repo.status(commit, name, state, f"{name} says so")
    checks = {check.name: (check.state, check.detail) for check in await forge.checks(commit)}
    assert {name: state for name, (state, _) in checks.items()} == {
        "lint": "passed", "docs": "pending", "types": "failed", "tests": "failed", "size": "passed",
    }  # fmt: skip
    assert checks["tests"][1] == "tests says so"

    repo.merge(1)
    merged = await forge.pull_request(1)
    assert (merged.state, merged.head) == ("merged", commit)
    assert (await forge.find_pull_request(BRANCH, "main")).state == "merged"


async def test_each_fault_of_the_set_up_names_its_fix(kind, server):
    repo = server.repository({}, private=True)
    other = {"github": "gitea", "gitea": "github"}[kind]
    for forge, fix in [
        (open_forge(kind, repo.url, "0123456789" * 4), "THREADCREW_FORGE_TOKEN is missing, wrong or expired"),
        (open_forge(kind, f"{repo.url}x", server.token), "Check THREADCREW_REPOS"),
        (open_forge(other, repo.url, server.token), "THREADCREW_FORGE,"),
        (open_forge(kind, repo.url, server.read_only_token), "may not push"),
        (open_forge(kind, f"http://127.0.0.1:{free_port()}/a/b", server.token), "did not answer"),
    ]:
        with pytest.raises(ForgeError, match=fix) as error:
            await forge.check_push()
        assert server.token not in str(error.value)


async def test_gitea_serves_a_permalink_and_knows_an_account_that_only_reads(gitea):
    repo = gitea.repository({"docs/a b#ü.md": "one\ntwo\n"}, permission="read")
    forge = open_forge("gitea", repo.url, gitea.token)

    link = forge.permalink(repo.branches()["main"], "docs/a b#ü.md", 1, 2)

    async with httpx.AsyncClient(verify=False) as client:
        assert 'id="L2"' in (await client.get(link)).text
    assert link.endswith("#L1-L2")
    with pytest.raises(ForgeError, match="may not push"):
        await forge.check_push()


@pytest.mark.parametrize(
    ("site", "root"),
    [
        ("https://github.com", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://git.acme.dev:8443", "https://git.acme.dev:8443/api/v3"),
    ],
)
def test_each_kind_of_github_has_its_api(site, root):
    assert api_root(site) == root


def test_a_permalink_on_github():
    forge = open_forge("github", "https://github.com/acme/shop.git", "")
    assert forge.permalink("abc", "src/a b.py", 7) == "https://github.com/acme/shop/blob/abc/src/a%20b.py#L7"
    assert forge.permalink("abc", "README.md", 1, 3).endswith("/README.md?plain=1#L1-L3")


async def test_a_plan_with_no_drafts_gets_an_ordinary_pull_request(github):
    repo = github.repository({"a": "1"})
    repo.push({"a": "2"}, BRANCH)
    repo.allows_drafts = False

    opened = await open_forge("github", repo.url, github.token).create_pull_request(BRANCH, "main", "Fix", "")

    assert (opened.draft, len(repo.pulls)) == (False, 1)


async def test_a_short_rate_limit_or_outage_is_sat_out_and_a_long_one_reported(github):
    forge = open_forge("github", github.repository({}).url, github.token)
    github.fail(
        "GET", refusal(403, "You have exceeded a secondary rate limit.", headers={"Retry-After": "0"})
    )
    github.fail("GET", web.Response(status=502, text="<html>Bad gateway</html>"))
    assert (await forge.repository()).default_branch == "main"

    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 1170)}
    github.fail("GET", refusal(403, "API rate limit exceeded for user ID 1.", headers=spent))
    with pytest.raises(ForgeError, match="Try again in 20 min"):
        await forge.repository()


async def test_a_redirect_to_another_server_is_not_followed(github):
    forge = open_forge("github", github.repository({}).url, github.token)
    github.fail("GET", web.Response(status=301, headers={"Location": f"http://localhost:{github.port}/x"}))

    with pytest.raises(ForgeError, match="It leads to localhost"):
        await forge.repository()
    assert len(github.requests) == 1


async def test_a_failed_job_comes_with_its_annotations_and_the_end_of_its_log(github):
    repo = github.repository({})
    lines = ["noise"] * 5000 + ["\x1b[31mFAILED test_total\x1b[0m", "##[error]Exit code 1.", "Cleaning up"]
    log = "".join(f"2026-03-01T10:00:00.1234567Z {line}\n" for line in lines)
    repo.check_run("abc", "tests", "failure", annotations=[("shop.py", 4, "assert 3 == 4")], log=log)
    for name, conclusion in {"lint": "success", "e2e": None, "slow": "timed_out", "docs": "skipped"}.items():
        repo.check_run("abc", name, conclusion)
    github.fail("/status$", refusal(403, "Resource not accessible by personal access token"))

    failed, *others, unread = await open_forge("github", repo.url, github.token).checks("abc")

    assert failed.detail.startswith("shop.py:4: assert 3 == 4")
    assert failed.detail.endswith("noise\nFAILED test_total\nExit code 1.")
    assert len(failed.detail) < 4000
    assert [check.state for check in others] == ["passed", "pending", "failed", "passed"]
    assert "Commit statuses" in unread.detail
