"""Which runs in a repository back "the tests pass", in the pull request and in the thread."""

from tests.pull_requests.thread import propose, write

CLAIM = "All tests pass."


async def test_looking_around_is_no_test_run_and_a_later_edit_outdates_one(thread):
    await thread.say("Raise the price", write("shop.py", "PRICE = 2\n"))
    await thread.ran("cd repo && pytest", 1, "1 failed")
    await thread.ran("cd repo && git checkout -b fix && git diff tests/ | grep PRICE")
    question = await thread.say("Propose it", propose(body=CLAIM))
    assert "the last run failed" in question.text and "git checkout" not in question.text

    await thread.ran("cd repo && pytest", 0, "1 passed")
    assert "unverified" not in (await thread.say("Do they pass?", *[CLAIM] * 3)).text
    answer = await thread.say("Make it 3", write("shop.py", "PRICE = 3\n"), *[CLAIM] * 3)
    assert "the code changed after its last run" in answer.text
