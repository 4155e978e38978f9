"""Who may use which repository, and where."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest

from agents.channels.current import working_in
from agents.forges.interface import ForgeError
from agents.repos.config import ReposConfig, parse_repositories
from agents.seam import Person, PlaceInfo
from agents.tools.untrusted import PRIVATE
from tests.repos.upstream import Upstream

GUEST = Person("slack:U2", "Gus", guest=True)


@dataclass
class Channel:
    shared: bool

    async def describe(self):
        return PlaceInfo("C1", "#shop", shared=self.shared)


@pytest.fixture(autouse=True)
def first_commit(upstream):
    upstream.commit({"plan.txt": "the plan\n"})


async def test_a_guest_in_the_thread_goes_without_the_repository_and_spoils_nothing(new_worker):
    coder = await new_worker()
    member = coder.turn
    await coder.open()
    await coder.sh("echo more >> plan.txt")

    coder.turn = replace(member, person=GUEST)
    assert not coder.sandbox.repos.is_offered(coder.turn)
    assert "Guests" in await coder.open()
    assert "Guests" in await coder.call("read_file", file_path="repo/plan.txt")
    assert "Guests" in await coder.write("repo/plan.txt", "spoilt")
    assert "No matches" in await coder.call("grep", pattern="plan")
    result = await coder.run(
        "ls . /opt/git-history; mkdir repo; echo spoilt > repo/plan.txt; echo 42 > out/x"
    )
    assert "The repository is not here" in result
    assert "/opt/git-history': No such file" in result

    coder.turn = member
    assert await coder.sh("cat plan.txt ../out/x") == "the plan\nmore\n42"


async def test_the_operator_can_let_guests_in(new_worker, upstream):
    coder = await new_worker("none", repos=ReposConfig((upstream.repository,), "gitea", allow_guests=True))
    coder.turn = replace(coder.turn, person=GUEST)

    assert "plan.txt" in await coder.open()


async def test_a_private_repository_closes_once_the_channel_is_shared(new_worker, forge_says):
    coder, channel = await new_worker("none"), Channel(shared=False)
    coder.turn = replace(coder.turn, place=channel)

    async def read():
        return await coder.call("read_file", file_path="repo/plan.txt")

    await coder.open()
    assert "the plan" in await read()
    assert await coder.turn.notes.get(PRIVATE)

    channel.shared = True
    assert "not known to be public" in await read()
    assert "not known to be public" in await coder.open()
    forge_says.private = False
    assert "the plan" in await read()
    forge_says.error = ForgeError("It is down.")
    assert "not known to be public" in await read()


async def test_a_channel_file_narrows_the_list(new_worker, tmp_path):
    docs = Upstream(tmp_path / "forge", "acme/docs")
    coder = await new_worker("none", others=[docs.repository])
    await coder.open()

    with working_in(SimpleNamespace(repos=("acme/docs",))):
        assert await coder.open() == await coder.open("acme/no-such-thing")
        assert (await coder.open()).endswith("can be opened here: acme/docs.")
        assert "the plan" not in await coder.call("read_file", file_path="repo/plan.txt")
    with working_in(SimpleNamespace(repos=())):
        assert not coder.sandbox.repos.is_offered(coder.turn)


@pytest.mark.parametrize(
    ("written", "url"),
    [
        ("https://github.com/acme/shop.git", "https://github.com/acme/shop"),
        ("HTTPS://www.GitHub.com/Acme/shop.js/", "https://github.com/Acme/shop.js"),
        ("https://github.com/acme/.github", "https://github.com/acme/.github"),
        ("http://10.0.0.1:3000/git/acme/shop", "http://10.0.0.1:3000/git/acme/shop"),
    ],
)
def test_urls_as_people_copy_them(written, url):
    assert [repository.url for repository in parse_repositories([written, url])] == [url]


@pytest.mark.parametrize(
    ("urls", "cause"),
    [
        ("git@github.com:acme/shop.git", "start with https://"),
        ("acme/shop", "start with https://"),
        ("https://bot:hunter2@github.com/acme/shop", "THREADCREW_FORGE_TOKEN"),
        ("https://github.com/acme", "an owner and a name"),
        ("https://github.com/acme/shop/tree/main", "an owner and a name"),
        ("https://example.com/acme/..", "an owner and a name"),
        ("https://github.com/acme/shop https://example.com/acme/docs", "one forge"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(urls, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        parse_repositories(urls.split())
    assert "hunter2" not in str(refusal.value)
