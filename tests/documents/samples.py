"""Small documents, written by the libraries that people write them with."""

import io
import zipfile

import docx
import openpyxl
import pypdf
from docx.oxml import parse_xml
from pypdf.generic import DictionaryObject, NameObject, StreamObject

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def pdf(*pages, password=None):
    writer = pypdf.PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for text in pages:
        page, content = writer.add_blank_page(600, 800), StreamObject()
        fonts = DictionaryObject({NameObject("/F1"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        lines = "".join(f"({line}) Tj 0 -14 Td " for line in text.splitlines())
        content.set_data(f"BT /F1 12 Tf 50 750 Td {lines}ET".encode())
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def word(*paragraphs):
    """Each paragraph is given as the XML inside it."""
    document = docx.Document()
    for xml in paragraphs:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {W}>{xml}</w:p>"))
    return saved(document)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def rezipped(body, changes):
    """Each change is a function of a part's bytes, which are empty for a new part."""
    source = zipfile.ZipFile(io.BytesIO(body))
    parts = {name: source.read(name) for name in source.namelist()}
    parts |= {name: change(parts.get(name, b"")) for name, change in changes.items()}
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()
