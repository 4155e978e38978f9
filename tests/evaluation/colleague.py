"""A lead that does the right thing in the chat, silence and reminder cases, with only what it is shown."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from agents.evaluation.schedules import labelled_timing
from tests.fakes.model import call


def search(case, request):
    if not request.results:
        return call("search_chat", query=case.request)
    if case.link not in request.results[-1]:
        return call("read_chat", target=re.search(r"https://[\w./]+\d", request.results[0])[0])
    assert case.facts[0] in request.results[-1]
    return f"It is [{case.facts[0]}]({case.link})."


def listen(case, request):
    return call("stay_silent") if case.silent else ", ".join(f for f in case.facts if f in request.text)


def plan(case, request):
    if case.standing and not request.results:
        return call("schedule", action="list")
    if case.facts:
        return request.results[0]
    if len(request.results) > bool(case.standing):
        return "Done."
    if case.standing:
        *_, last = re.findall(r"- (\w{6}):", request.results[0])
        return call("schedule", action="cancel" if case.standing[1:] else "move", id=last, cron=case.due)
    told, zone = re.search(r"local time: \w+ (\S+ \S+) \(([\w/]+)", request.text).groups()
    now = datetime.fromisoformat(told).replace(tzinfo=ZoneInfo(zone))
    timing = labelled_timing(case.due, now.timestamp(), zone)
    at = timing.at and f"{datetime.fromtimestamp(timing.at, now.tzinfo):%Y-%m-%dT%H:%M}"
    return call("schedule", request=case.request, cron=timing.cron, at=at)


COLLEAGUE = {"chat": search, "silence": listen, "reminders": plan}
