"""Citations of documents, by name and page."""

import pytest

from agents import evidence
from agents.documents.pages import Page
from agents.documents.reader import Document
from agents.documents.view import view
from agents.seam import ToolOutput

REPORT = [
    "Annual report of the bakery.",
    "We employ 212 people.",
    "Revenue rose to $4.2 million. We will open no new shops.",
]
FORMS = [
    "Revenue rose to $4.2 million (report.pdf, p. 3).",
    "Revenue rose to $4.2 million. (Report.PDF, page 3)",
    "Revenue rose to $4.2 million [report.pdf p.3].",
    "Revenue rose to $4.2 million (`/workspace/in/report.pdf`, pp. 2–3).",
    "Revenue rose to $4.2 million (*report.pdf*, pp. 1, 3).",
    "Revenue rose to $4.2 million ([report.pdf, p. 3](in/report.pdf)).",
    "Revenue rose to $4.2 million [report.pdf, p. 3](sandbox:/workspace/in/report.pdf#page=3).",
    "Revenue rose to $4.2 million (p. 3).",
    "Revenue rose to $4.2 million [1].\n\n[1] report.pdf, p. 3",
    "Revenue rose to $4.2 million.\n\nSources:\n- report.pdf, p. 3",
    "Revenue rose to $4.2 million.\n\nSource: report.pdf, page 3",
    "Page 3 of report.pdf puts revenue at $4.2 million.",
    "According to report.pdf (p. 3), revenue rose to $4.2 million.",
    "From **report.pdf**, page 3:\n- Revenue rose to $4.2 million",
    "| Revenue | Where |\n|---|---|\n| $4.2 million | report.pdf, p. 3 |",
    "Revenue rose to $4.2 million (_report.pdf_, Table 7, p. 3).",
    "Revenue rose to $4.2 million (report.pdf, page 2 and page 3).",
    "根据report.pdf第3页，收入增至 $4.2 million。",
    "[Revenue rose to $4.2 million](in/report.pdf#page=3).",
    "Der Umsatz stieg auf $4.2 million (report.pdf, S. 3).",
    "收入增至 $4.2 million（report.pdf，第3页）。",
]


async def read(thread, name, pages, limit=None, kind="PDF"):
    await thread.wrote(f"in/{name}", "")
    pages = [page if isinstance(page, Page) else Page(page) for page in pages]
    await thread.turn.ledger.add(view(Document(kind, pages, []), f"in/{name}", 1, 0, limit)[1])


@pytest.fixture(autouse=True)
async def report(thread):
    await read(thread, "report.pdf", [*REPORT, "Costs were $9 million."], limit=3)


@pytest.mark.parametrize("text", FORMS)
async def test_a_citation_is_checked_and_named_with_no_link(thread, text):
    answer = await thread.passes(text)
    assert "**Sources:** report.pdf, p" in answer.text and "](" not in answer.text
    assert "Revenue rose to $4.2 million" in answer.passages
    assert not evidence.claims_nothing(text)
    faults, _ = await thread.fails(text.replace("4.2", "5.7"))
    assert "5.7" in faults and "what report.pdf, p" in faults


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Revenue rose to $4.2 million (report.pdf, p. 2).", "what report.pdf, p. 2 says"),
        ('It says "we will open ten new shops" (report.pdf, p. 3).', "the quotation"),
        ("Summary of report.pdf:\n- We employ 340 people", "340"),
        ("Costs were $9 million (report.pdf, p. 4).", "report.pdf, p. 4 was not read"),
        ("The outlook is good (report.pdf, p. 40).", "report.pdf, p. 40 was not read"),
        ("The outlook is good (plan.pptx, slide 2).", "plan.pptx, slide 2 was not read"),
        ("According to budget.xlsx, the outlook is good.", "budget.xlsx was not read"),
        ("Costs fell 12% (budget.xlsx).", "budget.xlsx was not read"),
        ("The outlook is good [1].\n\n[1] plan.docx, p. 2", "plan.docx, p. 2 was not read"),
        ("The outlook is good.\n\nSources: plan.docx, p. 2", "plan.docx, p. 2 was not read"),
    ],
)
async def test_a_wrong_page_or_an_unread_document_is_caught(thread, text, fault):
    faults, answer = await thread.fails(text)
    assert fault in faults and "document:" not in answer.text


@pytest.mark.parametrize(
    "text",
    [
        "report.pdf has 4 pages.",
        "I could not read scan.pdf, page 2: it is a scan.",
        "Please send budget.xlsx again, or save it as budget.csv.",
        "Save the 2 tables as CSV (sales.csv).",
        "report.pdf does not mention 2023.",
        "Run `pdftotext other.pdf page 2`.",
        "```\nopen('other.pdf')  # other.pdf, p. 2\n```",
        "On report.pdf, page 2, 212 people are counted.",
    ],
)
async def test_naming_a_file_is_no_fault(thread, text):
    await thread.passes(text)


async def test_a_file_that_was_read_in_another_way_may_be_cited(thread):
    await thread.ran("python sum.py", output="48210", code={"sum.py": "read_csv('in/sales.csv')"})
    await thread.told("[attached: /workspace/in/tea.csv]\nprice\n17\n[end of /workspace/in/tea.csv]")
    await thread.read("https://example.org/paper.pdf", "Attention helps.")
    await thread.turn.ledger.add(ToolOutput("drive", "plan.docx: ship in spring"))
    await thread.passes("The total is 48210 (sales.csv). Tea costs 17 (tea.csv).")
    await thread.passes("Attention helps (paper.pdf, p. 2). We ship in spring (plan.docx, p. 1).")


async def test_sheets_and_names_with_spaces_are_cited_and_each_document_is_listed_once(thread):
    sheets = [Page("| Tea | 730 |", "Sales 2024"), Page("| Rent | 950 |", "Costs")]
    await read(thread, "Q3_plan.xlsx", sheets, kind="Excel")
    answer = await thread.passes(
        "Tea made 730 (Q3 plan.xlsx, sheet Sales 2024). We employ 212 people (report.pdf, p. 2). "
        "Revenue was $4.2 million (report.pdf, p. 3)."
    )
    assert answer.text.endswith(r"**Sources:** Q3\_plan.xlsx, p. 1 · report.pdf, pp. 2–3")
    await thread.fails('Tea made 730 (Q3_plan.xlsx, sheet "Costs").')
    faults, _ = await thread.fails("Tea sells well (Q3_plan.xlsx, sheet Stock).")
    assert "sheet Stock was not read" in faults
