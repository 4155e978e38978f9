"""What each format's reader makes of a file, with no process."""

import random
from datetime import date, datetime, timedelta

import docx
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from agents.documents import extract
from agents.documents.formats import office, sheets
from agents.documents.formats.cells import cell_text
from agents.documents.kinds import kind_of
from agents.extraction.worker import Unreadable
from tests.documents.samples import W, pdf, rezipped, saved, word, workbook

COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)
CSV = 'day,item,units,price\n2024-01-15,"Tea, grün",1200,1234.5\n2024-02-03,Cocoa,7,-0.25\n'
TABLE = "| day | item | units | price |\n| 2024-01-15 | Tea, grün | 1200 | 1234.5 |\n| 2024-02-03 | Cocoa | 7 | -0.25 |"


def read(body, name="file", seconds=45):
    result = extract.extract(body, {"kind": kind_of(name, body), "seconds": seconds})
    return [page["text"] for page in result["pages"]], " ".join(result["notes"])


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


@pytest.mark.parametrize("password", [None, ""])
def test_a_pdf_keeps_its_pages(password):
    assert read(pdf("One", "", "Three", password=password)) == (["One", "", "Three"], "")


def test_word_gives_headers_lists_comments_and_merged_cells():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.add_heading("Terms", 1)
    document.add_paragraph("Pay", "List Number")
    document.add_comment(document.add_paragraph("Deliver", "List Number").runs, "By when?", "Ada")
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "North"
    table.cell(0, 1).text, table.cell(1, 1).text = "10", "a|b"
    assert read(saved(document))[0][0].split("\n") == [
        *("Header: Confidential", "# Terms", "1. Pay", "2. Deliver [Comment by Ada: By when?]"),
        *("| North | 10 |", r"| North | a\|b |"),
    ]


def test_word_has_its_own_pages_with_their_footnotes_and_changes_accepted():
    rendered = "<w:r><w:lastRenderedPageBreak/></w:r>"
    body = word(
        f'{run("Fee ")}<w:del>{run("5")}</w:del><w:ins>{run("7")}</w:ins><w:r><w:br w:type="page"/></w:r>',
        f'{rendered}{run("Two")}<w:r><w:footnoteReference w:id="2"/></w:r>{rendered}{run("Three")}',
    )
    notes = f'<w:footnotes {W}><w:footnote w:id="2"><w:p>{run("Net.")}</w:p></w:footnote></w:footnotes>'
    relation = b'<Relationship Id="n" Type="relationships/footnotes" Target="footnotes.xml"/></Rel'
    changes = {
        "word/footnotes.xml": lambda _: notes,
        "word/_rels/document.xml.rels": lambda xml: xml.replace(b"</Rel", relation),
    }
    assert read(rezipped(body, changes)) == (["Fee 7", "Two [Footnote: Net.]", "Three"], "")


def test_word_with_no_page_breaks_is_cut_into_pages_and_says_so():
    pages, notes = read(word(*[run("word " * 200)] * 20))
    assert len(pages) == 4 and "number its pages otherwise" in notes


def test_slides_give_groups_tables_charts_and_speaker_notes():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text = "Plan"
    first.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    first.shapes.add_table(1, 2, 0, 99, 9, 9).table.cell(0, 1).text = "Cell"
    first.notes_slide.notes_text_frame.text = "Smile."
    data = CategoryChartData(number_format="0%")
    data.categories = ["Q1", "Q2", "Q3"]
    data.add_series("Margin", [0.2, None, 0.35])
    second.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, data)
    assert read(saved(deck))[0] == [
        "# Plan\nGrouped\n|  | Cell |\nSpeaker notes: Smile.",
        "Chart:\n|  | Q1 | Q2 | Q3 |\n| Margin | 20% |  | 35% |",
    ]


def test_sheets_give_results_dates_percentages_and_merged_labels():
    rows = [["North", date(2024, 3, 1), 0.125, "=1+2"], [None, None, 4, "=C2*2"]]
    book = workbook(Sales=rows, Old=[["x"]])
    book["Sales"]["C1"].number_format = "0.0%"
    book["Sales"].merge_cells("A1:A2")
    book["Old"].sheet_state = "hidden"

    def calculated(xml):
        return xml.replace(b"<f>1+2</f><v></v>", b"<f>1+2</f><v>3</v>").replace(b"A1:D2", b"A1:A1")

    assert read(rezipped(saved(book), {"xl/worksheets/sheet1.xml": calculated}))[0] == [
        "| North | 2024-03-01 | 12.5% | 3 |\n| North |  | 4 | =C2*2 (no saved result) |",
        "(This sheet is hidden.)\n| x |",
    ]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (-1234.565, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "-$1234.57"),
        (9.5, "#,##0.00\\ [$€-407]", "€9.50"),
        (9.5, "[$CHF-807] 0.00", "9.50 CHF"),
        (12, '0"%"', "12%"),
        (501, "00000", "00501"),
        (1234567, '#,##0.0,,"M"', "1234567"),
        (datetime(2024, 3, 1, 9, 30), "m/d/yy h:mm", "2024-03-01 09:30:00"),
        (timedelta(hours=30), "[h]:mm", "30:00:00"),
    ],
)
def test_a_cell_is_shown_as_its_format_says(value, number_format, text):
    assert cell_text(value, number_format) == text


@pytest.mark.parametrize(
    "body",
    [
        CSV.encode(),
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace("\n", "\r").encode("utf-16"),
        CSV.replace("\n", ",,\n,,,\n\n").encode(),
        f"```csv\n{CSV}```\n".encode(),
        "day;item;units;price\n15.01.2024;Tea, grün;1.200;1.234,5\n03.02.2024;Cocoa;7;-0,25".encode(),
        "sep=|\nday|item|units|price\n1/15/2024|Tea, grün|1,200|1,234.5\n2/3/2024| Cocoa |7|(0.25)".encode(),
        "day\titem\tunits\tprice\n2024/01/15\tTea, grün\t1 200\t1234,5\n2024/02/03\tCocoa\t7\t0,25-".encode(),
    ],
)
def test_csv_reads_the_same_however_it_was_exported(body):
    assert read(body, "A.CSV") == ([TABLE], "")


@pytest.mark.parametrize(
    ("body", "shown", "note"),
    [
        (b"a;b\nx;1,200", "| x | 1,200 |", "thousands or decimals"),
        (b"a,b\nx,01/02/2024", "| x | 01/02/2024 |", "day or the month"),
        (b"a,b\nx,caf\xe9", "| x | caf\ufffd |", "CSV UTF-8"),
        (b'a,b\nx,"y\nz,1', "| x | y z,1 |", "never closed"),
        (b"host,n\n10.100.200.1,007\n10.100.200.100,1", "| 10.100.200.100 | 1 |", ""),
        (b"name\nLovelace, Ada\nPlato\nHomer", "| Lovelace, Ada |", ""),
    ],
)
def test_what_is_unclear_in_a_csv_file_is_left_as_it_is(body, shown, note):
    pages, notes = read(body, "a.csv")
    assert shown in pages[0] and note in notes and bool(note) == bool(notes)


def test_each_page_of_a_long_table_has_its_header():
    pages, _ = read(b"Stock list\nitem,units\n" + b"tea,1\n" * 1000, "a.csv")
    assert len(pages) == 3 and all("| item | units |" in page for page in pages)
    assert "".join(pages).count("| tea | 1 |") == 1000


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (pdf("", ""), "a scan"),
        (pdf("Text", password="secret"), "locked with a password"),
        (pdf("Text")[:200], "damaged"),
        (word(run("Text"))[:2000], "damaged"),
        (COMPOUND + "EncryptedPackage\0".encode("utf-16-le"), "locked with a password"),
        (COMPOUND + "Workbook\0".encode("utf-16-le"), r"old binary format of Excel.*\.xlsx"),
        (rezipped(b"PK\5\6" + bytes(18), {"a.txt": lambda _: "a"}), "inspect it with a program"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_no_text_is_named_for_what_it_is(body, reason):
    with pytest.raises(Unreadable, match=reason):
        read(body)


def test_a_zip_bomb_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(office, "MAX_UNPACKED_MB", 2)
    with pytest.raises(Unreadable, match="unpacks to over 2 MB"):
        read(rezipped(word(), {"word/document.xml": lambda _: bytes(3 << 20)}))


@pytest.mark.parametrize(("limit", "value"), [("MAX_PAGES", 2), ("MAX_CHARACTERS", 7)])
def test_a_long_document_is_read_up_to_the_limit_and_says_so(monkeypatch, limit, value):
    monkeypatch.setattr(extract, limit, value)
    pages, notes = read(pdf("One", "Two", "Three"))
    assert pages == ["One", "Two"] and "nothing after page 2" in notes


def test_a_huge_sheet_leaves_room_for_the_next(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_SHEET_PAGES", 1)
    pages, notes = read(saved(workbook(Data=[["x" * 4000]] * 3, Summary=[["Total"]])))
    assert pages[1:] == ["| Total |"] and "Data is too long" in notes


def test_a_slow_document_gives_what_was_read_in_time():
    pages, notes = read(pdf("One", "Two"), seconds=0)
    assert pages == ["One"] and "nothing after page 1" in notes


def test_no_csv_text_is_taken_for_damage():
    chance = random.Random(1)
    for _ in range(300):
        text = "a" + "".join(chance.choices('a1,;\t|" \r\n.-/()', k=chance.randrange(40)))
        assert "a" in read(text.encode(), "a.csv")[0][0]
