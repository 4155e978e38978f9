import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.redaction import Redactor

VALUE = "abcd1234/efgh+5678"
SECRET_NAMES = """ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN AZURE_OPENAI_AD_TOKEN AZURE_CLIENT_SECRET AWS_ACCESS_KEY_ID
AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK GOOGLE_API_KEY OPENAI_API_KEY_2 OPENAI_API_KEY_STAGING
PGPASSWORD DB_PASS MYSQL_PWD GITHUB_PAT SECRET_KEY_BASE SLACK_WEBHOOK_URL hf_token"""
PLAIN_NAMES = """PWD OLDPWD PATH SSH_AUTH_SOCK THREADCREW_MONTH_TOKENS OPENAI_API_KEY_FILE AWS_WEB_IDENTITY_TOKEN_FILE
GOOGLE_APPLICATION_CREDENTIALS OAUTH_ACCESS_TOKEN_URL OPENAI_BASE_URL KEYBOARD_LAYOUT PASSWORD_STORE_DIR"""


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_these_settings_are_secret(name):
    assert Redactor({name: f" {VALUE}\n"})(f"({VALUE})") == "([secret])"


@pytest.mark.parametrize("name", PLAIN_NAMES.split())
def test_these_settings_are_not(name):
    assert Redactor({name: VALUE})(VALUE) == VALUE


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("POSTGRES_URI", f"postgres://crew:{quote(VALUE, safe='')}@db/crew"),
        ("POSTGRES_URI", f"host=db password='{VALUE}' user=crew"),
        ("OPENAI_BASE_URL", f"https://example.org/v1?api-key={VALUE}&version=2"),
        ("OTEL_EXPORTER_OTLP_HEADERS", f"team=core,Authorization=Bearer%20{VALUE}"),
        ("ANTHROPIC_CUSTOM_HEADERS", f"x-api-key: {VALUE}"),
        ("STORAGE_CONNECTION_STRING", f"AccountName=crew;AccountKey={VALUE};"),
        ("GOOGLE_CREDENTIALS", json.dumps({"type": "service_account", "private_key": VALUE})),
        ("SHOP_AUTH", f"Bearer {VALUE}"),
        ("SHOP_API_KEYS", f"another-one-1234, {VALUE}"),
    ],
)
def test_a_secret_inside_a_setting_is_found(name, value):
    assert Redactor({name: value})(f"service_account {VALUE}") == "service_account [secret]"


ESCAPES = [
    str,
    quote,
    quote_plus,
    html.escape,
    lambda text: quote(quote(text, safe=""), safe=""),
    lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    lambda text: json.dumps(json.dumps(text, ensure_ascii=False)[1:-1])[1:-1],
    lambda text: text.replace("_", "\\_"),
    lambda text: base64.urlsafe_b64encode(text.encode()).decode().rstrip("="),
    lambda text: text.encode().hex(),
]


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.text("aZ09_-/+=&%\"'<\\ \né😀", min_size=8, max_size=30))
def test_a_secret_is_found_however_it_is_escaped(middle):
    secret = f"k{middle}k"
    redact = Redactor({"A_KEY": secret})
    for escape in ESCAPES:
        assert redact(f"({escape(secret)})") == "([secret])"


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_secret_is_found_in_a_basic_authorization_header(user):
    header = base64.b64encode(f"{user}:{VALUE}".encode()).decode()
    left = Redactor({"A_KEY": VALUE})(header).split("[secret]")
    assert len(left) == 2 and len("".join(left)) <= 12


def test_a_secret_of_backslashes_does_not_stall_the_search():
    text = "\\" * 2000
    assert Redactor({"A_KEY": "\\" * 30 + "!"})(text) == text


def test_a_token_in_place_of_a_urls_user_is_secret_and_a_name_is_not():
    redact = Redactor({"A": f"https://{'f0' * 16}@example.org/1", "B": "postgres://threadcrew@db/crew"})
    assert redact(f"threadcrew {'f0' * 16}") == "threadcrew [secret]"
