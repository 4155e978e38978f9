"""Loaded into the peers through PYTHONPATH, since neither has a setting for Slack's address."""

import os

from slack_sdk.web.async_base_client import AsyncBaseClient
from slack_sdk.web.base_client import BaseClient

for client in (BaseClient, AsyncBaseClient):
    client.base_url = property(lambda _: os.environ["SLACK_API_URL"], lambda *_: None)  # type: ignore[assignment]
