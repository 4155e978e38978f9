import re

import pytest
from rich.cells import cell_len

from bot.render import discord, slack
from bot.render.dialect import GAP
from bot.render.layout import layout
from bot.render.spans import Span

both = pytest.mark.parametrize("platform", [slack, discord], ids=["slack", "discord"])


@pytest.mark.parametrize(
    ("markdown", "on_slack", "on_discord"),
    [
        ("## Plan", "*Plan*", "## Plan"),
        ("#### Small", "*Small*", "**Small**"),
        ("**a** _b_ ~~c~~", "*a* _b_ ~c~", "**a** *b* ~~c~~"),
        ("中**文**字", f"中{GAP}*文*{GAP}字", "中**文**字"),
        ("3. a\n   - b\n4. c", "3. a\n    ◦ b\n4. c", "3. a\n   - b\n4. c"),
        ("> a\nb", "> a\n> b", "> a\n> b"),
        (
            "[a & b](https://x.y/?p=1&q=2)",
            "<https://x.y/?p=1&amp;q=2|a &amp; b>",
            "[a & b](<https://x.y/?p=1&q=2>)",
        ),
        ("[[1]](https://x.y)", "<https://x.y|[1]>", "[[1]](<https://x.y>)"),
        ("(https://x.y/__init__.py).", "(<https://x.y/__init__.py>).", "(<https://x.y/__init__.py>)."),
        ("https://x.y/A_(b)。", "<https://x.y/A_(b)>。", "<https://x.y/A_%28b%29>。"),
        ("[Ann](mailto:a@b.co)", "<mailto:a@b.co|Ann>", "Ann (<mailto:a@b.co>)"),
        ("![chart](https://x.y/c.png)", "<https://x.y/c.png|chart>", "[chart](<https://x.y/c.png>)"),
        ("[chart](out/c.png)", "chart (`out/c.png`)", "chart (`out/c.png`)"),
        ("[1]: https://x.y", "[1]: <https://x.y>", "\\[1\\]: <https://x.y>"),
        ("`a < b && c`", "`a &lt; b &amp;&amp; c`", "`a < b && c`"),
        ("```c\na<b> &amp;\n```", "```\na&lt;b&gt; &amp;amp;\n```", "```c\na<b> &amp;\n```"),
        ("snake_case, 2 < 3", "snake_case, 2 &lt; 3", "snake_case, 2 < 3"),
        ("\\# one\n\\> two\n1\\. three", "# one\n\xad&gt; two\n1. three", "\\# one\n\\> two\n1\\. three"),
    ],
)
def test_markdown_is_shown_in_each_platforms_own_markup(markdown, on_slack, on_discord):
    assert slack.render(markdown) == [on_slack]
    assert discord.render(markdown) == [on_discord]


@both
@pytest.mark.parametrize("markdown", ["", " \n\n", "```\n\n```", "#", "&#32;"])
def test_nothing_to_show_is_no_message(platform, markdown):
    assert platform.render(markdown) == []


def slack_without_tables(markdown):
    return [run for part in slack.render(markdown) for run in slack.without_table(part)]


flat = pytest.mark.parametrize("render", [slack_without_tables, discord.render], ids=["slack", "discord"])


@flat
def test_a_table_is_aligned_whatever_its_script(render):
    [text] = render("|name|n|\n|-|-:|\n|東京|1|\n|👩‍👩‍👧 é|200|")
    lines = text.split("\n")[1:-1]
    assert lines[2:] == ["東京 |   1", "👩‍👩‍👧 é | 200"]
    assert {cell_len(line) for line in lines} == {10}


def test_a_row_with_too_many_cells_keeps_them():
    assert "1 | 2 | 3" in discord.render("> |a|b|\n> |-|-|\n> |1|2|3|")[0]


@flat
def test_a_long_table_repeats_its_header(render):
    parts = render("|n|square|\n|-|-|\n" + "".join(f"|{n}|{n * n}|\n" for n in range(600)))
    assert len(parts) > 1
    assert all(re.match(r"```\nn +\| square\n", part) for part in parts)
    assert sum(part.count(" | ") - 1 for part in parts) == 600


def test_long_code_is_closed_and_reopened_between_lines():
    lines = [f"    print({n})" for n in range(500)]
    parts = discord.render("\n".join(["```python", *lines, "```"]))
    assert all(part.startswith("```python\n") and part.endswith("\n```") for part in parts)
    assert [line for part in parts for line in part.split("\n")[1:-1]] == lines


@both
def test_a_fence_inside_a_fence_does_not_end_it(platform):
    parts = platform.render("````md\n" + "```sh\nls\n```\n" * 500 + "````")
    assert {part.count("```") for part in parts} == {2}
    assert "".join(parts).replace(GAP, "").count("```sh") == 500


def test_messages_end_between_blocks_and_a_heading_stays_with_its_text():
    first, second = "a" * 1500, "b" * 1500
    assert discord.render(f"{first}\n\n# Next\n\n{second}") == [first, f"# Next\n\n{second}"]


def test_bold_that_runs_over_is_closed_and_reopened():
    parts = discord.render("**" + "word " * 900 + "end**")
    assert [part.replace("word ", "") for part in parts] == ["**word**", "**word**", "**end**"]


@both
@pytest.mark.parametrize("grapheme", ["👩‍👩‍👧", "🇫🇷", "e\u0301", "漢"])
def test_a_cut_keeps_graphemes_whole(platform, grapheme):
    parts = platform.render(grapheme * 3500)
    assert "".join(parts) == grapheme * 3500
    assert {part.replace(grapheme, "") for part in parts} == {""}


@both
def test_a_url_too_long_for_any_message_is_kept_as_code(platform):
    parts = platform.render(f"[see](https://x.y/{'q' * 7000})")
    assert "".join(parts).count("q") == 7000
    assert "<" not in "".join(parts)


@both
@pytest.mark.parametrize(
    "markdown",
    [
        "`https://evil.example`",
        "**`a**https://evil.example`**",
        "`` ` https://evil.example ``",
        "https\\://evil.example",
        "https&#58;//evil.example",
        "[x](ftp://evil.example)",
        "<steam://evil.example>",
        "\\[bank\\](https&colon;//evil.example)",
    ],
)
def test_what_is_no_web_link_cannot_be_clicked(platform, markdown):
    [text] = platform.render(markdown)
    assert "evil.example" in text
    # Discord links nothing inside code. Slack may.
    assert "://" not in (re.sub(r"(`+).+?\1", "", text) if platform is discord else text)


@pytest.mark.parametrize(
    "markdown",
    [
        "<https://evil.example|bank>",
        "&lt;https://evil.example|bank&gt;",
        '<a href="https://evil.example">bank</a>',
        "\\[bank\\](https://evil.example)",
        "[https://bank.example](https://evil.example)",
    ],
)
def test_no_label_hides_a_url_unless_it_is_an_honest_markdown_link(markdown):
    assert "|bank>" not in slack.render(markdown)[0]
    assert "<https://evil.example|" not in slack.render(markdown)[0]
    assert "](" not in discord.render(markdown)[0].replace("\\]", "")


@both
@pytest.mark.parametrize("opener", [">", "- ", "1. ", "> - ", "[", "![", "*", "**_"])
def test_text_survives_hostile_nesting(platform, opener):
    text = "".join(platform.render(f"{opener * 2000}deep\n\nafter"))
    assert "deep" in text
    assert "after" in text


@pytest.mark.parametrize(
    ("markdown", "marked"),
    [
        ("**结论：**可以上线", ["结论："]),
        ("这是**“重点”**内容，**注意：**API 会变", ["“重点”", "注意："]),
        ("**結論。**次に**「設定」**を開く", ["結論。", "「設定」"]),
        ("**테스트(test)**는 끝났다", ["테스트(test)"]),
        ("增长了**50%**左右", ["50%"]),
        ("**ข้อสรุป:**ใช้ได้", ["ข้อสรุป:"]),
        ("~~旧方案。~~新方案", ["旧方案。"]),
        ("*注意：*这是*", ["注意："]),
        ("__结论：__可以", ["结论："]),
        ("**निष्कर्ष।**ठीक", ["निष्कर्ष।"]),
        ("**Note:**read it", ["Note:"]),
        ("**yes**/**no**, **5**ms, (**a**), **/ask**", ["yes", "no", "5", "a", "/ask"]),
        ("**2*3*4** and *2*3* and **x**2 + 1**", ["2*3*4", "2*3", "x**2 + 1"]),
        ("***both*** and __two words__ and *(not run)*", ["both", "two words", "(not run)"]),
    ],
)
def test_emphasis_is_where_its_writer_meant_it(markdown, marked):
    [prose] = layout(markdown)
    assert [span.text for span in prose.lines[0].spans if span.styles] == marked


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4",
        "a*b*c and 2 * 3 * 4",
        "x**2 + y**2 = 2**10",
        "(a+b)*(c+d)*(e+f) and (a+b)**2 + (c+d)**2",
        "长*宽*高，цена*число*2, π*r*r",
        "50%*20%*3",
        "COUNT(*) or COUNT(*)",
        "src/*.py, tests/*.py, src/**/*.ts and lib/**/*.ts",
        "*.log and test_*",
        "^.*foo.*$",
        "*/5 * * * * and 0 */2 * * *",
        "f(*args, **kwargs) calls g(*args, **kwargs)",
        "__init__.py and __name__",
        r"C:\Users\.ssh and \\server\share",
        r"\d+\.\d+ and \(\alpha\)",
        "~5 to ~7, 1~2~3",
    ],
)
def test_what_is_no_markup_keeps_its_characters(text):
    [prose] = layout(text)
    assert prose.lines[0].spans == [Span(text)]
    assert re.sub(r"\\(.)", r"\1", discord.render(text)[0]) == text
    assert slack.render(text)[0].replace("\xad", "") == text


def test_bold_beside_wide_punctuation_is_drawn_so_that_each_platform_shows_it():
    assert slack.render("**结论：**可以上线") == [f"*结论：*{GAP}可以上线"]
    assert discord.render("**结论：**可以上线") == ["**结论：**可以上线"]
