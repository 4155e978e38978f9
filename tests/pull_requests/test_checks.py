from agents.pull_requests.checks import check_repositories
from agents.repos.config import ReposConfig, parse_repositories


async def test_each_repository_is_tried_with_the_token(github, repo):
    renamed, archived, empty = (
        github.repository({"a": ""}),
        github.repository({"a": ""}),
        github.repository({}),
    )
    renamed.rename("store")
    archived.archived = True
    listed = parse_repositories([repo.url, renamed.url, archived.url, empty.url, f"{repo.url}-typo"])

    checks = await check_repositories(ReposConfig(listed, "github", github.token))

    assert [(check.ok, check.warning) for check in checks] == [
        (True, False), (True, True), (True, True), (False, False), (False, False),
    ]  # fmt: skip
    for check, said in zip(
        checks, ["may push", "now alice/store", "archived", "is empty", "404"], strict=True
    ):
        assert said in check.detail
    for token, said in (None, "need THREADCREW_FORGE_TOKEN"), ("expired-token", "wrong or expired"):
        [check] = await check_repositories(ReposConfig(listed[:1], "github", token))
        assert said in check.detail
    assert all(request.startswith("GET") or "upload-pack" in request for request in github.requests)
