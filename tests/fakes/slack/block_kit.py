"""The blocks that Slack takes from an app, and how it shows them."""

import html


def valid(blocks):
    tables = [block for block in blocks if block["type"] == "table"]
    return len(blocks) <= 50 and len(tables) <= 1 and all(map(_valid_block, blocks))


def characters(node):
    if isinstance(node, list):
        return sum(map(characters, node))
    if not isinstance(node, dict):
        return 0
    texts = [node[key] for key in ("text", "url") if isinstance(node.get(key), str)]
    return sum(map(len, texts)) + characters(list(node.values()))


def markup(blocks):
    shown = []
    for block in blocks:
        if block["type"] == "section":
            shown.append(block["text"]["text"])
        elif block["type"] == "table":
            shown.append("\n".join(" | ".join(row) for row in cells(block, str)))
    return "\n\n".join(shown)


def cells(table, show):
    return [[show("".join(map(_markup, _elements(cell)))).strip() for cell in row] for row in table["rows"]]


def _elements(cell):
    if cell["type"] == "raw_text":
        return [cell]
    return [element for section in cell["elements"] for element in section["elements"]]


def _markup(element):
    text = html.escape(element["text"], quote=False)
    if element["type"] != "link":
        return text
    url = html.escape(element["url"], quote=False)
    return f"<{url}>" if text == url else f"<{url}|{text}>"


def _valid_block(block):
    if block["type"] == "section":
        return 0 < len(block["text"]["text"]) <= 3000
    if block["type"] == "table":
        return _valid_table(block)
    buttons = block["elements"]
    return (
        0 < len(buttons) <= 25
        and len({button["action_id"] for button in buttons}) == len(buttons)
        and all(0 < len(button["text"]["text"]) <= 75 for button in buttons)
    )


def _valid_table(table):
    rows, settings = table["rows"], table.get("column_settings", [])
    contents = [_elements(cell) for row in rows for cell in row]
    return (
        0 < len(rows) <= 100
        and all(0 < len(row) <= 20 for row in rows)
        and len(settings) <= 20
        and all(column.get("align", "left") in ("left", "center", "right") for column in settings)
        and all(elements and all(element["text"] for element in elements) for elements in contents)
        and sum(len(element["text"]) for elements in contents for element in elements) <= 10_000
    )
