import pytest

from agents import evidence

PAGE, INVENTED = "https://host.example/prices", "https://made-up.example/x"


@pytest.fixture(autouse=True)
async def page(thread):
    await thread.read(PAGE, "It costs $9 per host per month.", "Prices")


async def checked(thread, path, text):
    """The file after the check, which a second check must leave as it is."""
    await thread.wrote(path, text)
    assert await evidence.check_files(thread.turn, [path]) == []
    once = await thread.turn.files.read(path)
    await evidence.check_files(thread.turn, [path])
    assert await thread.turn.files.read(path) == once
    return once.decode()


@pytest.mark.parametrize("path", ["article/a.md", "out/a.md", "out/deep/A.MD", "out/a.txt", "out/a.markdown"])
async def test_an_invented_link_and_a_wrong_figure_are_marked_in_any_prose_file(thread, path):
    text = await checked(
        thread, path, f"It costs [$12 per host]({PAGE}).\r\n\r\nRead more at {INVENTED}.\r\n"
    )
    assert text.count("unverified") == 2
    assert INVENTED not in text
    assert PAGE in text


async def test_a_briefing_gets_its_numbered_sources(thread):
    text = await checked(thread, "article/a.md", f"It costs $9 [1].\n\n## Sources\n1. {PAGE}")
    assert text == f"It costs $9 [[1]]({PAGE}).\n\n**Sources**\n1. [Prices]({PAGE})\n"


async def test_a_web_page_keeps_all_but_its_faults(thread):
    head = f'<html><script src="{INVENTED}.js"></script>\n    <p>It is <a class="x" href="{PAGE}">$9</a>.</p>'
    text = await checked(
        thread, "out/a.html", f"{head}<li>See <A HREF='{INVENTED}'><b>this</b></A> &lt;3</li>"
    )
    assert text == f"{head}<li>See this (unverified link to made-up[.]example) &lt;3</li>"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("out/a.py", f"# Taken from the page at {INVENTED}\n"),
        ("out/a.csv", f"name,url\nthe one and only,{INVENTED}\n"),
        ("out/requirements.txt", f"--index-url {INVENTED}\nrich\n"),
        ("out/README.md", f"# Use\r\n\r\n```sh\r\ncurl {INVENTED}\r\n```\r\nIt is [$9]({PAGE}).  \r\n"),
    ],
)
async def test_code_data_and_prose_with_no_fault_stay_byte_for_byte(thread, path, text):
    assert await checked(thread, path, text) == text


async def test_the_links_of_a_persons_own_file_are_theirs(thread):
    await thread.ran("python fix.py")
    await thread.ran("pytest", 1)
    await thread.wrote("in/notes.md", f"Our plan is in teh [wiki]({INVENTED}). All tests pass.")
    text = f"Our plan is in the [wiki]({INVENTED}). All tests pass."
    assert await checked(thread, "out/notes.md", text) == text


async def test_a_programs_links_are_checked_only_if_the_model_typed_them(thread):
    text = f"The first row is {INVENTED}\n"
    await thread.ran("python export.py", code={"export.py": "export(rows)"}, files=["out/rows.md"])
    assert await checked(thread, "out/rows.md", text) == text
    await thread.ran(f"cat > out/typed.md <<E\n{text}E", files=["out/typed.md"])
    assert INVENTED not in await checked(thread, "out/typed.md", text)


@pytest.mark.parametrize(
    ("link", "notes"), [(PAGE, []), (INVENTED, ["`a.pdf` may hold an unverified link."])]
)
async def test_a_document_that_cannot_be_rewritten_gets_a_note(thread, link, notes):
    await thread.ran("python make.py", code={"make.py": f'pdf.text("See {link}")'}, files=["out/a.pdf"])
    await thread.wrote("out/a.pdf", "%PDF")
    assert await evidence.check_files(thread.turn, ["out/a.pdf", "out/gone.md"]) == notes
