import asyncio
import os

import httpx

from bot.cli.redirect import RedirectListener


async def test_a_pasted_address_ends_the_wait_and_nothing_else_does(monkeypatch, capsys):
    read, write = os.pipe()
    with os.fdopen(read) as terminal, os.fdopen(write, "w") as keyboard:
        monkeypatch.setattr("sys.stdin", terminal)
        async with RedirectListener(0) as listener, httpx.AsyncClient(verify=False) as browser:
            waiting = asyncio.create_task(listener.wait(lambda query: query.get("state") == "ours"))
            assert (await browser.get(f"{listener.address}?code=old&state=other")).status_code == 400

            pasted = f' "{listener.address}?code=a%2Fb&state=ours#_=_"\r'
            print("", "just-the-code", pasted, sep="\n", file=keyboard, flush=True)

            assert await waiting == {"code": "a/b", "state": "ours"}
    assert capsys.readouterr().err.count("Paste all of it") == 1
