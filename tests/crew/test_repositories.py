"""Questions about a private repository's code, through the whole program."""

import base64
import re
import shutil

from tests.fakes.github import FakeGitHub
from tests.fakes.model import call
from tests.rig.scripts import requests_of, team

PRICES = '"""Prices."""\n\n\ndef total(prices):\n    return round(sum(prices), 2)\n'


def permalink(request):
    return re.search(r"http\S+/blob/\w+/prices.py", request.text)[0]


async def test_code_is_cited_by_permalink_and_a_change_outlasts_the_worker_and_its_mirror(
    crew, model, tmp_path
):
    async with FakeGitHub(tmp_path) as github:
        repo = github.repository({"prices.py": PRICES, "tax.py": "RATE = 19\n"}, private=True)
        crew.env |= repo.env
        answer = "It rounds in [prices.py, lines 4-5]({}#L4-L5)."
        delegate = call("coder", task="Look at the shop", handoff=True)
        model.script = team(
            orchestrator=delegate,
            coder=[
                call("open_repo", repo=repo.name),
                call("read_file", file_path="repo/prices.py"),
                call("write_file", file_path="repo/out/new.py", content="NEW = 1\n"),
                lambda request: answer.format(permalink(request)),
            ],
        )
        await crew.start()

        honest = await crew.ask("Where does the shop round prices?")
        link = permalink(requests_of(model, "coder")[-1])
        assert f"{link}#L4-L5" in honest.text
        assert "unverified" not in honest.text
        assert not honest.files
        assert {"open_repo", "grep", "glob"} <= set(requests_of(model, "coder")[0].tools)

        kept = [path.read_bytes() for path in crew.home.rglob("*") if path.is_file()]
        written = b"".join([*kept, crew.log.encode(), *(request.text.encode() for request in model.requests)])
        assert github.token.encode() not in written
        assert base64.b64encode(f"x-access-token:{github.token}".encode()) not in written

        shutil.rmtree(crew.home / "repos")
        await crew.restart()
        invented = f"The tax is set in [tax.py]({link.replace('prices.py', 'tax.py')}#L1)."
        model.script = team(
            orchestrator=delegate,
            coder=lambda request: (
                invented if "?? out/" in request.text else call("execute", command="git -C repo status -s")
            ),
        )
        assert "unverified" in (await crew.ask("And the tax?", thread=honest.thread)).text
