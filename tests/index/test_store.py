from dataclasses import replace

from tests.index.chat import START, found, said


async def test_only_the_named_channels_authors_and_period_are_searched(index):
    await index.put(
        [
            said("budget one", at=START),
            said("budget two", author="Bob Müller", at=START + 9e4),
            said("budget three", channel="C2"),
        ]
    )
    assert await found(index, "budget") == ["budget two", "budget one"]
    assert await found(index, "budget", ["C2", *(f"X{n}" for n in range(40))]) == ["budget three"]
    assert await found(index, "", ["C2", *(f"X{n}" for n in range(40))]) == ["budget three"]
    assert await found(index, "budget", []) == []
    assert await found(index, "budget", authors=["@muller"]) == ["budget two"]
    assert await found(index, "", authors=["U-ann"]) == ["budget one"]
    assert await found(index, "budget", after=START + 1) == ["budget two"]
    assert await found(index, "budget", before=START + 1) == ["budget one"]


async def test_a_period_and_a_thread_are_read_back_whole(index):
    root = said("root", at=START)
    reply, later = said("reply", thread=root.id, at=START + 1), said("later", at=START + 2)
    await index.put([later, root, reply, root])
    assert await index.messages("slack", "C1") == [later, reply, root]
    assert await index.messages("slack", "C1", before=START + 2, top_level_only=True) == [root]
    assert await index.thread("slack", "C1", root.id) == [root, reply]


async def test_messages_of_one_moment_are_all_kept_in_order(index):
    together = [said(f"tie {number}", at=START) for number in range(30)]
    await index.put(together[:20])
    await index.put(together)
    assert await index.messages("slack", "C1") == together[::-1]


async def test_an_older_copy_brings_back_neither_edited_nor_deleted_text(index):
    edited, deleted = said("apple"), said("cherry")
    await index.put([edited, deleted])
    await index.put([replace(edited, text="banana", edited_at=START)])
    await index.remove("slack", "C1", [deleted.id])
    await index.put([edited, deleted])
    assert await found(index, "apple banana cherry") == ["banana"]
    assert await found(index, "apple") == []
    assert await index.without_erased([edited, deleted]) == [edited]
