"""A question about an attached document, through the whole program."""

from tests.documents.samples import pdf
from tests.fakes.model import call
from tests.rig.scripts import team


async def test_the_lead_reads_a_pdf_and_is_sent_back_for_the_wrong_page(crew, model):
    def lead(request):
        if "what report.pdf, p. 1 says" in str(request.messages[-1]):
            return "We employ 212 people (report.pdf, p. 2)."
        if request.results:
            return "We employ 212 people (report.pdf, p. 1)."
        return call("read_file", file_path="/workspace/in/report.pdf")

    model.script = team(orchestrator=lead)
    await crew.start(THREADCREW_SANDBOX="none")

    answer = await crew.ask(
        "How many are we?", files={"report.pdf": pdf("Welcome.", "We employ 212 people.")}
    )

    assert "212 people (report.pdf, p. 2)" in answer.text and "unverified" not in answer.text
    assert "report.pdf, p. 2" in answer.text.partition("Sources")[2]
