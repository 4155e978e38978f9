"""The mistakes that the chat, silence and reminder cases are there to find."""

from tests.fakes.model import call


async def test_a_lead_that_always_speaks_fails_them(operator, model):
    model.script = lambda _: "It was in Tartu."

    failed = await operator.evaluate("chat/decision", "silence/thanks", "reminders/cancel-one")

    assert "does not link" in failed["chat/decision"]
    assert "should stay silent" in failed["silence/thanks"]
    assert "only on Thursday" in failed["reminders/cancel-one"]


async def test_silence_at_a_question_and_a_cron_for_one_time_fail(operator, model):
    def script(request):
        if "stay_silent" in request.tools:
            return call("stay_silent")
        return "Done." if request.results else call("schedule", request="Call", cron="0 9 * * *")

    model.script = script

    failed = await operator.evaluate("silence/thanks-and-more", "reminders/tomorrow")

    assert "should answer" in failed["silence/thanks-and-more"]
    assert "should be once" in failed["reminders/tomorrow"]
