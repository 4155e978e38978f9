"""The operator's own cases, as people edit them and as they are graded."""

from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.evaluation.cases import own_cases
from agents.evaluation.own_cases import CaseFile, case_text, read_case_files
from agents.seam import ChatPost, SetupError, Source
from agents.tools.chat_text import title_of
from bot.cli.case_export import chat_message
from tests.fakes.model import call
from tests.rig.scripts import team

PLAIN = "request: What is the café's rate?\nfacts: ['1.50', 'no']\nwrong: ['007']\n"


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.encode("utf-16"),
        "Request: What is the café's rate?\n\nFACTS:\n  - 1.50\n  - no\nwrong: 007\nuses:\npages:\n".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "rate.YML").write_bytes(content)
    (tmp_path / "notes.txt").write_text("Not a case.")

    wanted = CaseFile(request="What is the café's rate?", facts=("1.50", "no"), wrong=("007",))
    assert read_case_files(tmp_path) == {"rate": wanted}


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (b"", "holds no case"),
        (b"request: a\nfact: b", "unknown key `fact`; choose from request, facts"),
        (b"request: a\nfacts: a: b", "a.yaml:2: this is not YAML"),
        (b"request: caf\xe9", "UTF-8"),
        (b"facts: [a]", "`request`: Field required"),
        (b"request: a\nfacts: ['']", "`facts.0`"),
        (b"request: a\nsilent: yes", "needs a `cause`"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, told):
    (tmp_path / "a.yaml").write_bytes(content)

    with pytest.raises(SetupError, match=r"a\.yaml") as error:
        read_case_files(tmp_path)
    assert told in str(error.value)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(text=st.text())
def test_any_text_survives_the_file(tmp_path_factory, text):
    case = CaseFile(request=f"a{text}b", not_again=text, history=[{"role": "team", "text": text}])
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text(case_text(case), encoding="utf-8")

    assert read_case_files(path) == {"any": case}


async def test_each_expectation_can_fail_and_pass(operator, model, tmp_path):
    link = "https://chat.example.org/ops/1"
    messages = [{"url": link, "by": "Ines", "channel": "#ops", "text": "The boiler room code is 4711."}]
    cases = {
        "again": CaseFile(request="Hello", not_again="no  IDEA."),
        "other": CaseFile(request="Hello", not_again="Go away."),
        "unused": CaseFile(request="Hello", uses=["coder"]),
        "chat": CaseFile(
            request="Boiler?", uses=["search_chat"], facts=["4711"], link=link, messages=messages
        ),
        "invented": CaseFile(request="Boiler?"),
    }
    for name, case in cases.items():
        (tmp_path / f"{name}.yaml").write_text(case_text(case))
    looking = team(
        orchestrator=[call("search_chat", query="boiler code"), f"It is 4711, [says Ines]({link})."]
    )
    model.script = lambda r: (
        "No idea."
        if r.asked.endswith("Hello")
        else f"See {link}"
        if "evidence check" in r.asked
        else looking(r)
    )

    assert await operator.run(own_cases(tmp_path), None) == {
        "own/again": "gave the answer that was voted down",
        "own/unused": "did not call coder",
        "own/invented": "part of the answer is marked unverified",
    }


def test_a_chat_message_is_exported_with_its_author_channel_and_age():
    post = ChatPost("https://chat.example.org/1", "slack:U1", "Ines in Ops", "#ops", 0, "It is 4711.")
    source = Source(
        post.url, post.url, title_of(post, UTC), f"{post.text}\n\nSent on Thu.", 3 * 86400, post.author
    )

    wanted = {"url": post.url, "text": post.text, "by": "Ines in Ops", "channel": "#ops", "days_ago": 3}
    assert chat_message(source) == wanted
