"""Draws the README's picture, docs/thread.png, from the posts of a run: `python -m docs.draw_thread`.

The program, its sandbox and its evidence check are the real ones. The model is scripted, the page and its
figures are made up, and Slack is the tests' fake. The run has no network but loopback.
"""

import asyncio
import io
import os
import re
import sys
import tempfile
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from benchmarks.speed.isolation import cutting_off, only_loopback
from tests.fakes.model import FakeModel, call
from tests.fakes.site import FakeSite, article
from tests.fakes.slack import FakeSlack
from tests.fakes.tavily import FakeTavily, result
from tests.rig.deployment import Deployment
from tests.rig.scripts import team

QUESTION = "did the new cache make our builds faster? Chart it by month."
TITLE = "Build times, January to June"
REVIEW = (
    "The median build took 18 minutes in January, 19 minutes in February and 21 minutes in March.",
    "The new build cache was turned on at the start of April.",
    "The median build then took 12 minutes in April, 8 minutes in May and 7 minutes in June.",
)
CHART = """\
import matplotlib.pyplot as plt

minutes = {"Jan": 18, "Feb": 19, "Mar": 21, "Apr": 12, "May": 8, "Jun": 7}
figure, axes = plt.subplots(figsize=(5, 2.1), dpi=200, layout="constrained")
axes.bar_label(axes.bar(list(minutes), minutes.values(), color=["#9aa5b1"] * 3 + ["#2a7f62"] * 3))
axes.set(title="Median build time, in minutes", yticks=[], ylim=(0, 25))
axes.spines[["top", "right", "left"]].set_visible(False)
figure.savefig("out/builds.png")
print(f"March to June: {minutes['Jun'] / minutes['Mar'] - 1:.0%}")
"""

WIDTH, MARGIN, INDENT, LINE = 1500, 36, 132, 44
INK, GREY, BLUE, RED, PALE = "#1d1c1d", "#616061", "#1264a3", "#b3304d", "#dddddd"
FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
STYLES = {
    "text": ("DejaVuSans", 28, INK),
    "bold": ("DejaVuSans-Bold", 28, INK),
    "italic": ("DejaVuSans-Oblique", 26, GREY),
    "link": ("DejaVuSans", 28, BLUE),
    "code": ("DejaVuSansMono", 26, RED),
    "note": ("DejaVuSans", 22, GREY),
}
MRKDWN = re.compile(
    r"<[^|>]+\|(?P<link>[^>]+)>|`(?P<code>[^`]+)`|\*(?P<bold>[^*]+)\*|_(?P<italic>[^_]+)_|(?P<text>.[^<`*_]*)"
)


def script(address):
    finding = (
        f"The median build [fell from 21 minutes in March to 7 minutes in June]({address}), "
        "after the cache was turned on in April."
    )
    return team(
        orchestrator=[
            call("researcher", task="Find our median build time for each month, and when the cache came."),
            call("coder", task="Chart these minutes, January to June: 18, 19, 21, 12, 8, 7."),
            f"Yes. {finding} The chart is attached.",
        ],
        researcher=[call("web_search", query="build times cache"), call("read_page", url=address), finding],
        coder=[
            call("write_file", file_path="chart.py", content=CHART),
            call("execute", command="python chart.py"),
            "The chart is in out/builds.png.",
        ],
    )


async def run(folder):
    """Ask the question, and return the bot's posts."""
    async with FakeSite({"/builds": article(TITLE, *REVIEW)}) as site, FakeSlack() as slack:
        address = site.url("/builds")
        async with (
            FakeTavily([result(address, REVIEW[1], TITLE)]) as search,
            FakeModel(script(address)) as model,
            Deployment(folder, model, chat=slack) as crew,
        ):
            await crew.start(
                THREADCREW_FETCH_ALLOW=site.address, TAVILY_API_URL=search.url, TAVILY_API_KEY="tvly-made-up"
            )
            answer = await crew.ask(QUESTION, by="you")
            await crew.idle()
            await slack.until(lambda: not any(post.buttons for post in slack.posts(answer.thread)))
            return slack.posts(answer.thread)


class Drawing:
    """A thread, drawn from the top down."""

    def __init__(self):
        self.image = Image.new("RGB", (WIDTH, 3000), "white")
        self.pen = ImageDraw.Draw(self.image)
        self.top = MARGIN

    def line(self, mrkdwn, plain="text"):
        left = INDENT
        for span in MRKDWN.finditer(mrkdwn):
            name, size, colour = STYLES[plain if span.lastgroup == "text" else span.lastgroup]
            font = ImageFont.truetype(FONTS / f"{name}.ttf", size)
            for word in re.findall(r"\S+|\s+", span[span.lastgroup].replace("\u200b", "")):
                if word.strip() and left + font.getlength(word) > WIDTH - MARGIN:
                    left, self.top = INDENT, self.top + LINE
                self.pen.text((left, self.top + 28), word, colour, font, anchor="ls")
                left += font.getlength(word)
        self.top += LINE if mrkdwn else LINE // 3

    def post(self, author, colour, mrkdwn, files):
        self.pen.rounded_rectangle((MARGIN, self.top, MARGIN + 72, self.top + 72), 14, colour)
        font = ImageFont.truetype(FONTS / "DejaVuSans-Bold.ttf", 38)
        self.pen.text((MARGIN + 36, self.top + 36), author[0].upper(), "white", font, anchor="mm")
        for line in (f"*{author}*", *mrkdwn.splitlines()):
            self.line(line)
        for content in files.values():
            picture = Image.open(io.BytesIO(content))
            self.image.paste(picture, (INDENT, self.top))
            self.pen.rectangle(
                (INDENT, self.top, INDENT + picture.width, self.top + picture.height), None, PALE, 2
            )
            self.top += picture.height
        self.top += MARGIN

    def save(self, path):
        self.pen.rectangle((0, 0, WIDTH - 1, self.top - 1), None, PALE, 2)
        self.image.crop((0, 0, WIDTH, self.top)).save(path, optimize=True)


def main():
    if not only_loopback():
        prefix = cutting_off() or sys.exit("This needs Linux, and the right to make a network namespace.")
        os.execvp(prefix[0], [*prefix, sys.executable, "-m", "docs.draw_thread"])
    with tempfile.TemporaryDirectory() as folder:
        posts = asyncio.run(run(Path(folder)))
    drawing = Drawing()
    drawing.post("you", "#5b6b7b", f"<@threadcrew|@threadcrew> {QUESTION}", {})
    for post in posts:
        print(post.raw, *post.files, end="\n\n")
        drawing.post("threadcrew", "#2a7f62", post.raw, post.files)
    drawing.line(
        "A drawing of a run’s posts, with a scripted model and made-up data. Not a screenshot.", "note"
    )
    drawing.save(Path(__file__).with_name("thread.png"))


if __name__ == "__main__":
    main()
