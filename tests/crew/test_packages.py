"""A thread's packages, through the whole program."""

import shutil

from tests.fakes.model import call
from tests.fakes.package_index import PackageIndex
from tests.rig.scripts import team

SHOW = call("execute", command="python -c 'import abacus; print(abacus.VERSION)'")


async def test_another_disk_gets_the_same_version_or_the_receipt_says_why_not(crew, model):
    delegate = call("coder", task="Use abacus.", handoff=True)
    with PackageIndex() as index:
        index.add_wheel("abacus", "1.0", {"abacus.py": "VERSION = 'the first'"})
        crew.env |= index.environment
        model.script = team(
            orchestrator=delegate, coder=[call("install_packages", names=["abacus"]), "Done."]
        )
        worker = await crew.start()
        thread = (await crew.ask("Install abacus")).thread
        await crew.idle()
        await worker.kill()
        shutil.rmtree(crew.home / "sandbox")
        index.add_wheel("abacus", "2.0", {"abacus.py": "VERSION = 'the second'"})

        model.script = team(orchestrator=delegate, coder=[SHOW, "See below."])
        await crew.start()
        index.password = "not the operator's"
        without = await crew.ask("Which version?", thread=thread)
        index.password = ""
        again = await crew.ask("And now?", thread=thread)

    assert "exit 1" in without.text and "ran without this thread's packages" in without.text
    assert "exit 0" in again.text and "the first" in again.text
