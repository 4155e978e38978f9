"""A PDF of which only some pages can be read."""

import io

import pypdf
import pytest
from pypdf.generic import NameObject

from agents.documents.extract import extract
from agents.extraction.worker import Unreadable
from tests.documents.samples import pdf


def read_with_a_damaged_first_page(*pages):
    writer, body = pypdf.PdfWriter(io.BytesIO(pdf(*pages))), io.BytesIO()
    writer.pages[0]["/Contents"][NameObject("/Filter")] = NameObject("/Unknown")
    writer.write(body)
    return extract(body.getvalue(), {"kind": "pdf", "seconds": 45})


def test_a_damaged_page_is_named_and_the_others_keep_their_numbers():
    result = read_with_a_damaged_first_page("Lost.", "Kept.")
    assert [page["text"] for page in result["pages"]] == ["", "Kept."]
    assert result["notes"] == ["Page 1 is damaged, and was not read."]
    with pytest.raises(Unreadable, match="damaged"):
        read_with_a_damaged_first_page("Lost.")
