"""Marks and URLs in scripts that put no space between words."""

from urllib.parse import unquote

import pytest

from bot.render.layout import layout
from bot.render.spans import plain


def spans_of(markdown):
    return [span for block in layout(markdown) for line in block.lines for span in line.spans]


@pytest.mark.parametrize(
    ("markdown", "italic"),
    [
        ("这是*斜体*文字", ["斜体"]),
        ("这*不*是*重点*。", ["不", "重点"]),
        ("使用*Python*编写", ["Python"]),
        ("これは*重要*です", ["重要"]),
        ("이것은*중요*합니다", ["중요"]),
        ("他说*先测试，再上线*就好", ["先测试，再上线"]),
        ("见*《手册》*第三章", ["《手册》"]),
        ("x=1，这是*斜体*文字", ["斜体"]),
        ("体积是长*宽*高", []),
        ("总价=单价*数量*折扣", []),
        ("单价*数量*折扣等于总价", []),
        ("单价*数量*2", []),
        ("价格*2*汇率", []),
        ("必填项*请填写", []),
    ],
)
def test_single_stars_are_italics_unless_they_multiply(markdown, italic):
    spans = spans_of(markdown)
    assert [span.text for span in spans if "em" in span.styles] == italic
    assert plain(spans) == (markdown.replace("*", "") if italic else markdown)


@pytest.mark.parametrize(
    "marked",
    [
        "详见{https://x.y/docs}了解更多",
        "详见 {https://x.y/docs}了解更多",
        "详见{https://x.y/docs/}了解更多。",
        "访问{https://x.y}获取A/B测试",
        "见{https://x.y/a}和{https://x.y/b}两页",
        "见{https://x.y/a?id=1},然后提交",
        "{https://x.y/a.html}をご覧ください",
        "{https://x.y/a}에서 확인",
        "见{https://zh.wikipedia.org/wiki/北京}。",
        "见 {https://zh.wikipedia.org/wiki/C语言} 一文",
        "见{https://x.y/s?q=北京2024年&p=2}的结果",
        "见{https://x.y/文档/2024年报告.pdf}第三页",
        "见 {https://x.y/文档} 一页",
        "见{https://x.y/a#安装}。",
    ],
)
def test_a_bare_url_ends_where_the_sentence_goes_on(marked):
    spans = spans_of(marked.replace("{", "").replace("}", ""))
    assert "".join(f"{{{unquote(span.url)}}}" if span.url else span.text for span in spans) == marked
