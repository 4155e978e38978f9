"""Connections go to this file's own loopback sites. Other addresses meet only the predicate."""

import pytest
from ada_url import URL
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.seam import SetupError
from agents.web.addresses import AllowList, is_public
from tests.fakes.site import FakeSite, Page, redirect

PRIVATE = """0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.0.1 172.16.0.1 192.0.0.100 192.168.1.1 198.18.0.1
224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 ::ffff:0:a00:1 64:ff9b::10.0.0.1
64:ff9b:1::1 2002:a00:1:: 2001::1 fc00::1 fe80::1%eth0 fec0::1 ff02::1"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_these_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"])
def test_these_are_public(address):
    assert is_public(address)


@settings(derandomize=True, deadline=None, database=None)
@given(st.ip_addresses(v=4), st.sampled_from(["::ffff:", "64:ff9b::"]))
def test_an_ipv4_address_inside_an_ipv6_one_is_judged_as_itself(address, prefix):
    assert is_public(f"{prefix}{address}") == is_public(str(address))


@pytest.mark.parametrize(
    ("entry", "url", "allowed"),
    [
        (" Wiki.Example ", "https://wiki.example.:8443/a", True),
        ("wiki.example:80", "http://wiki.example/", True),
        ("wiki.example:80", "https://wiki.example/", False),
        ("https://wiki.example/", "https://wiki.example/a", True),
        ("bücher.example", "http://xn--bcher-kva.example/", True),
        ("::1", "http://[0::1]:8000/", True),
        ("wiki.example", "http://sub.wiki.example/", False),
        ("wiki.example", "http://wiki.example@other.example/", False),
        ("wiki.example", "http://other.example\\@wiki.example/", False),
    ],
)
def test_the_allow_list_names_hosts_and_ports(entry, url, allowed):
    assert (URL(url) in AllowList([entry, ""])) is allowed


@pytest.mark.parametrize("entry", ["a b", "*.example", "10.0.0.0/8", "wiki:port"])
def test_a_bad_entry_stops_start_up(entry):
    with pytest.raises(SetupError, match="THREADCREW_FETCH_ALLOW"):
        AllowList([entry])


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "0177.0.0.1", "127.1", "[::ffff:127.0.0.1]"]
)
async def test_loopback_is_refused_however_it_is_spelt(researcher, site, host):
    message = await researcher().read(f"http://{host}:{site.port}/")
    assert message.status == "error" and "THREADCREW_FETCH_ALLOW" in message.content
    assert not site.requests


async def test_an_allowed_site_cannot_redirect_to_a_private_one(reader, site):
    async with FakeSite({"/": "Private."}) as other:
        site.pages["/"] = redirect(other.url())
        message = await reader.read(site.url())
    assert "private address" in message.content
    assert site.visits == ["/"] and not other.requests and not reader.ledger


async def test_only_http_is_read(reader, site, tmp_path):
    (tmp_path / "note").write_text("Private.")
    site.pages["/"] = redirect((tmp_path / "note").as_uri())
    for url in (site.url(), (tmp_path / "note").as_uri()):
        assert (await reader.read(url)).content == "Only http and https addresses can be read."


async def test_no_proxy_is_used_and_no_cookie_kept(researcher, site, monkeypatch):
    # aiohttp keeps no cookie for a bare IP address in any case, so the site goes by name.
    site.pages = {"/": redirect("/next", **{"Set-Cookie": "id=1"}), "/next": Page("", status=404)}
    async with FakeSite() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        await researcher(fetch_allow=(f"localhost:{site.port}",)).read(f"http://localhost:{site.port}/")
    assert site.visits == ["/", "/next"] and not proxy.requests
    assert "Cookie" not in site.requests[1].headers
