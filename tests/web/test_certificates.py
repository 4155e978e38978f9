import ssl
import subprocess
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from agents.web.tls import system_certificates


@pytest.mark.skipif(
    sys.platform != "linux", reason="Elsewhere a test cannot add to the system's certificates."
)
@pytest.mark.parametrize("trusted", [True, False])
async def test_pages_and_searches_trust_the_systems_certificates(researcher, tmp_path, monkeypatch, trusted):
    async def answer(_request):
        return web.json_response({"results": [{"url": "https://example.org/", "content": "Ducks swim."}]})

    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.check_output([*command.split(), "-keyout", "key", "-out", "cert"], cwd=tmp_path)  # noqa: ASYNC221
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    server = RawTestServer(answer)
    await server.start_server(ssl=context)
    system_certificates.cache_clear()
    try:
        url = str(server.make_url(""))
        soul = researcher(fetch_allow=("127.0.0.1",), tavily_key="tvly-key", tavily_url=url)
        assert ("Ducks swim." if trusted else "No secure connection") in (await soul.read(url)).content
        assert (await soul.web.check()).ok is trusted
    finally:
        system_certificates.cache_clear()
        await server.close()
