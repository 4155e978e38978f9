import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.evidence.text.links import bare, possible_keys
from agents.evidence.urls import url_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("HTTPS://Example.ORG:443/a", "https://example.org/a"),
        ("https://example.org/a/../b/./c#top", "https://example.org/b/c"),
        ("https://example.org/%7Eme/caf%c3%a9_(bar)", "https://example.org/~me/café_%28bar%29"),
        ("https://bücher.example/", "https://xn--bcher-kva.example"),
        ("https://example.org\\a\\b", "https://example.org/a/b/"),
        ("https://example.org/a?utm_source=chat&id=1", "https://example.org/a?id=1"),
    ],
)
def test_spellings_of_one_address_have_one_key(one, other):
    assert url_key(one) == url_key(other)


@pytest.mark.parametrize(
    "other",
    [
        "https://example.org@evil.example/a/b",
        "https://evil.example\\@example.org/a/b",
        "https://example.org.evil.example/a/b",
        "https://exаmple.org/a/b",
        "https://example.org:8443/a/b",
        "https://example.org/A/b",
        "https://example.org/a%2Fb",
        "https://example.org/a/b?page=2",
        "https://example.org/a/b#/inbox",
        "http://example.org/a/b",
    ],
)
def test_a_lookalike_has_another_key(other):
    assert url_key(other) != url_key("https://example.org/a/b")


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["", "http://", "https://example.org/"]), st.text(st.characters(categories=None)))
def test_any_text_has_a_key(start, rest):
    assert isinstance(url_key(start + rest), str)


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("详见https://example.org/pricing了解更多。", ["https://example.org/pricing"]),
        ("见www.example.org/a和https://example.org/b；谢谢", ["www.example.org/a", "https://example.org/b"]),
        ("https://example.org/a?id=7を参照（英語）", ["https://example.org/a?id=7"]),
        ("https://example.org/docs에서 확인", ["https://example.org/docs"]),
        ("「https://example.org/wiki/東京」", ["https://example.org/wiki/東京"]),
    ],
)
def test_an_address_does_not_swallow_the_words_after_it(text, urls):
    assert [link.url for link in bare(text)] == urls


@pytest.mark.parametrize("url", ["https://example.org/wiki/2024年奥运会", "https://example.org/docs/"])
def test_an_address_that_was_retrieved_ends_where_it_did_then(url):
    text = f"详见{url}了解更多。"
    assert url_key(url) in possible_keys(text)
    assert [link.url for link in bare(text, {url_key(url)})] == [url]
