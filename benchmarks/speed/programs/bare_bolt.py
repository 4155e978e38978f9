"""The floor: a Bolt bot that makes one model call for a mention, and stores nothing."""

import asyncio
import os
from typing import Any

import aiohttp
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient


async def main() -> None:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        slack = AsyncWebClient(os.environ["SLACK_BOT_TOKEN"], os.environ["SLACK_API_URL"], session=http)
        app = AsyncApp(client=slack)

        @app.event("app_mention")
        async def answer(event: dict[str, Any]) -> None:
            messages = [
                {"role": "system", "content": "You are a helpful assistant in a Slack thread."},
                {"role": "user", "content": event["text"]},
            ]
            url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
            async with http.post(url, json={"model": "scripted", "messages": messages}) as response:
                text = (await response.json())["choices"][0]["message"]["content"]
            await slack.chat_postMessage(channel=event["channel"], thread_ts=event["ts"], text=text)

        @app.event("message")
        async def ignore() -> None:
            """Slack sends an event again until a listener takes it."""

        await AsyncSocketModeHandler(app, os.environ["SLACK_APP_TOKEN"]).start_async()


if __name__ == "__main__":
    asyncio.run(main())
