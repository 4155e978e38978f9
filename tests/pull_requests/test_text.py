"""Text from a model pings nobody and closes no issue unasked."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agents.pull_requests.text import asked_to_close, inert_markdown, without_closing, without_mentions

SHOP = "acme/shop"
ISSUE = "https://git.acme.dev/acme/shop/issues/7"
KEYWORDS = [
    "close",
    "closes",
    "closed",
    "fix",
    "fixes",
    "fixed",
    "resolve",
    "resolves",
    "resolved",
    "reopens",
]
REFERENCES = ["#7", "!7", "GH-7", "acme/shop#7", "other/repo!7", ISSUE, f"<{ISSUE}>", f"[the crash]({ISSUE})"]


@pytest.mark.parametrize(
    "form", ["{} {}", "{}: {}", "({} {})", "**{}** {}", "{}\n{}", "`{} {}`", "{}\u00a0{}"]
)
def test_no_keyword_closes_an_issue_unasked(form):
    for keyword in [*KEYWORDS, *map(str.upper, KEYWORDS)]:
        for reference in REFERENCES:
            defused = without_closing(form.format(keyword, reference), SHOP, {(SHOP, 8)})
            assert defused == form.format(f"{keyword} issue", reference)


def test_a_link_whose_address_stands_elsewhere_closes_nothing():
    assert without_closing(f"Fixes [it][1].\n\n[1]: {ISSUE}", SHOP).startswith("Fixes issue [it]")


@pytest.mark.parametrize(
    "text", ["fix: the total", "Fix 7 tests", "prefix #7", "See #7", "Fixes [docs](a.md)"]
)
def test_other_words_stay(text):
    assert without_closing(text, SHOP) == text


@pytest.mark.parametrize(
    ("words", "numbers"),
    [
        ("fix #7 and open a PR", {7}),
        ("Close issues #7, #8 and acme/shop#9", {7, 8, 9}),
        ("resolve issue 7", {7}),
        (f"can you fix {ISSUE}?", {7}),
        (f"fix [this]({ISSUE})", {7}),
        ("say 'Fixes #7' in it", {7}),
        ("It is like #7. Fix the total.", set()),
        ("Fix #7, but don't close #7 yet", set()),
        ("Fix #7 but don't close it", set()),
        ("Fix #7.\nOn second thoughts, leave the issue open.", set()),
        ("Fix #7 without closing #8", {7}),
        ("fix other/repo#7", set()),
    ],
)
def test_only_the_requesters_words_allow_it(words, numbers):
    allowed = asked_to_close(words, SHOP)
    kept = {n for n in (7, 8, 9) if without_closing(f"Fixes #{n}", SHOP, allowed) == f"Fixes #{n}"}
    assert kept == numbers


def test_code_addresses_and_mail_keep_their_at_signs():
    text = (
        "Use `@cache` as https://medium.com/@ada/post says, ada@acme.dev.\n\n```python\n@cache\nx = a<b\n```"
    )
    assert inert_markdown(text) == text
    assert without_mentions("Thank @ada and @acme/team") == "Thank @\u200bada and @\u200bacme/team"


PIECES = [
    "@",
    "bob",
    " ",
    "\n",
    "\n\n",
    "`",
    "```",
    "\\",
    "&#64;",
    "&commat;",
    "*",
    "_",
    "<!--",
    "<b>",
    "[",
    "]",
]
PIECES += ["(", ")", "    ", "> ", "- ", "~~~", "<details>", "https://a.dev/", "<", ">"]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_rendered_text_names_nobody_and_hides_nothing_after_it(text):
    html = MarkdownIt("commonmark").render(f"{inert_markdown(text)}\n\nThe receipts.")

    assert html.endswith("<p>The receipts.</p>\n")
    assert not re.search("<!--|<details|<b>", html)
    prose = re.sub(r"<[^>]*>", " ", re.sub(r"(?s)<code.*?</code>", " ", html))
    assert not re.search(r"(?<![a-z])@bob", re.sub(r"https://a\.dev[\w./-]*(?:/@[\w./-]+)+", " ", prose))
