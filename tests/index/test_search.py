import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.index import search
from bot.index.query import Query
from bot.index.scope import DAY
from bot.platforms.interface import Attachment
from tests.index.chat import START, found, said

CASES = {
    "我们决定下周迁移数据库到新的集群": ["数据库", "迁移", "数据库什么时候迁移？", "群"],
    "来週サーバーの再起動を行います": ["再起動", "サーバー", "ｻｰﾊﾞｰ"],
    "배포는 금요일에 합니다": ["배포", "금요일"],
    "Die Rechnungen für die Büros in der Hauptstraße sind geprüft": [
        "Rechnung",
        "buro",
        "Buero",
        "HAUPTSTRASSE",
    ],
    "Die Datenbankumstellung läuft": ["Datenbanken", "Umstellung", "Datenbankumstellung"],
    "Мы перенесли базу данных на новый сервер, ещё вчера": ["база", "серверы", "еще"],
    "Seeing ERR_CONN_42 on db7.prod again": ["ERR_CONN_42", "err_conn_42", "db7.prod", "`db7.prod`?"],
    "Seeing ERR_CONN_43 on db8.prod and db7.test, 42 times": ["ERR_CONN_43", "db8.prod"],
    "getUserById threw, see https://ci.example/builds/9917": ["getUserById", "getuserbyid", "user", "9917"],
    "The café's migrations were de\u00adlayed": ["cafe", "migrating", "delay"],
    "Rewritten in C++": ["c++"],
    "Ported to C#, plan C": ["C#"],
    "Ask IT about it": ["IT", "about it"],
}


async def test_words_of_many_scripts_and_identifiers_are_found_first(index):
    await index.put([said(text) for text in CASES])
    for text, queries in CASES.items():
        for query in queries:
            assert (await found(index, query))[:1] == [text], query
    assert len(await found(index, "db7")) == 2


async def test_a_file_is_found_by_its_name(index):
    await index.put([said("here", attachments=(Attachment("Q3_forecast.xlsx", 1, "F1"),)), said("other")])
    assert await found(index, "forecast") == ["here"]


async def test_a_pasted_log_does_not_outrank_a_sentence(index):
    log = " ".join(f"line{number}" for number in range(500)) + " disk quota"
    await index.put([said("the disk quota was raised", at=START), said(log, at=START + DAY)])
    assert await found(index, "disk quota") == ["the disk quota was raised", log]


async def test_the_reply_to_a_matching_question_is_found_but_nothing_from_elsewhere(index):
    root = said("Which region do we launch in?", at=START)
    reply = said("Frankfurt", thread=root.id, at=START + DAY)
    await index.put([root, reply, said("secret", "C2", at=START + 1), said("lunch", at=START + DAY + 1)])
    assert await found(index, "launch region") == ["Frankfurt", root.text]
    assert await found(index, "launch region", before=START + 9) == [root.text]


async def test_an_old_message_is_found_by_words_that_are_each_common(index, monkeypatch):
    monkeypatch.setattr(search, "LIST_LENGTH", 3)
    later = [said(word, at=START + DAY * day) for day, word in enumerate(["deploy", "failed"] * 5, 1)]
    await index.put([said("deploy failed", at=START), *later])
    assert (await found(index, "failed deploy"))[0] == "deploy failed"


def test_a_date_in_a_query_names_a_period():
    days = [Query.parse(text).period for text in ("on 2024-05-03", "May 3, 2024?", "the 3rd of may 2024")]
    assert days == [(1714608000, 1714608000 + 8 * DAY)] * 3
    assert Query.parse("2024-13-45").period is Query.parse("we may").period is None


SYNTAX = st.sampled_from(
    [*"\"'*^():&|!<>-+{}\\%?;_. \0", "AND", "OR", "NOT", "NEAR(", "terms:", ":*", "\ud800"]
)
TEXTS = st.lists(SYNTAX | st.text(max_size=4), max_size=12).map("".join)


async def test_no_text_is_syntax_in_a_message_or_a_query(index):
    await index.put([said("zebra"), said("zebra elsewhere", "C2")])
    loop = asyncio.get_running_loop()

    async def attempt(text):
        await index.put([said(text, "C3", author=text)])
        await found(index, text, ["C3"], authors=[text])
        assert await found(index, f"{text} zebra {text}") == ["zebra"]

    @settings(max_examples=40, derandomize=True, deadline=None, database=None)
    @given(TEXTS)
    def check(text):
        asyncio.run_coroutine_threadsafe(attempt(text), loop).result()

    await asyncio.to_thread(check)
