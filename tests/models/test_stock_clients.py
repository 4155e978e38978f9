"""Our Chat Completions client against LangChain's, on the same streams, and LangChain's other providers."""

import json
import random

import pytest
from langchain.chat_models import init_chat_model
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.messages.ai import add_ai_message_chunks

from agents.models.config import OTHER_PROVIDERS
from agents.models.errors import ModelFailed
from agents.seam import SetupError
from tests.fakes.model import Call, Fail, Reply, call
from tests.models.samples import results_of

WORDS = ["owl", "猫", "🦉", '"', "\\", "\n", "{", "data: [DONE]", "é", " ", "x" * 90]


def random_reply(seed):
    chance = random.Random(seed)

    def words():
        return "".join(["A", *chance.choices(WORDS, k=chance.randrange(12)), "."])

    calls = [Call("write_file", {"file_path": words(), "content": words()}, f"c{n}") for n in range(seed % 4)]
    return Reply(words() if not calls or chance.random() < 0.5 else "", calls)


def stock_client(soul):
    """The imports are here, or every test worker would pay for them."""
    from langchain_openai import ChatOpenAI
    from langchain_openrouter import ChatOpenRouter

    if soul.provider == "openai":
        return ChatOpenAI(model="main", base_url=soul.model.url, api_key=soul.key, stream_usage=True)
    return ChatOpenRouter(model="main", base_url=soul.model.url, api_key=soul.key, timeout=60_000)


def parsed(body):
    """Both clients send JSON as a call's arguments, but may escape it differently."""
    for message in body["messages"]:
        for made in message.get("tool_calls", ()):
            made["function"]["arguments"] = json.loads(made["function"]["arguments"])
    return {key: body[key] for key in ("model", "messages", "tools", "stream", "stream_options")}


@pytest.mark.parametrize("provider", ["openrouter", "openai"])
async def test_both_read_a_stream_alike_and_send_the_same_request(soul, model):
    model.tokens, stock = (120, 7), stock_client(soul)
    tools = [soul.tools[1]]
    for seed in range(12):
        soul.hears(random_reply(seed))
        messages = [SystemMessage("Be brief."), HumanMessage("Hi")]
        earlier = await soul.ask(*messages, tools=tools)
        earlier.tool_calls = [made | {"id": f"earlier-{made['id']}"} for made in earlier.tool_calls]
        messages += [earlier, *(results_of(earlier) or [HumanMessage("Again")])]

        ours = await soul.ask(*messages, tools=tools)
        theirs = add_ai_message_chunks(*[chunk async for chunk in stock.astream(messages, tools=tools)])

        assert (ours.text, ours.tool_calls) == (theirs.text, theirs.tool_calls)
        for count in ("input_tokens", "output_tokens", "total_tokens"):
            assert ours.usage_metadata[count] == theirs.usage_metadata[count]
        if soul.provider == "openrouter":
            assert soul.turn.budget.calls[-1].cost == theirs.response_metadata["cost"]
        assert parsed(model.requests[-2].body) == parsed(model.requests[-1].body)


@pytest.mark.parametrize("kind", ["claude", "gemini"])
async def test_ours_makes_of_streamed_reasoning_what_the_stock_client_makes_of_a_whole_reply(
    soul, model, kind
):
    model.reasoning, messages = kind, [HumanMessage("Hi")]
    ours = await soul.ask(*messages, tools=())
    theirs = await stock_client(soul).ainvoke(messages)
    assert ours.additional_kwargs["reasoning_details"] == theirs.additional_kwargs["reasoning_details"]


def test_langchain_knows_each_of_the_other_providers():
    with pytest.raises(ValueError, match="Supported model providers") as error:
        init_chat_model("a", model_provider="unheard_of")
    assert set(OTHER_PROVIDERS) <= set(str(error.value).replace(",", " ").split())


async def test_azure_works_from_its_own_settings(soul, model, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", model.origin)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "the-azure-key")
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
    soul.hears(Fail(429, retry_after=0), call("web_search", query="owls"), "Done.", Fail(401))
    names = ["azure_openai:gpt-4o"]

    first = await soul.ask(names=names)
    second = await soul.ask(HumanMessage("Hi"), first, *results_of(first), names=names)

    assert (second.text, model.requests[-1].results) == ("Done.", ["web_search"])
    assert model.requests[-1].headers["api-key"] == "the-azure-key"
    assert all(usage.estimated and usage.cost for usage in soul.turn.budget.calls)
    with pytest.raises(ModelFailed, match="Check its credentials"):
        await soul.ask(names=names)


@pytest.mark.parametrize(
    ("name", "advice"),
    [("upstage:a", "pip install langchain-upstage"), ("azure_openai:a", "AZURE_OPENAI_|OPENAI_API_VERSION")],
)
async def test_a_missing_package_or_setting_stops_start_up_with_its_name(soul, name, advice):
    with pytest.raises(SetupError, match=advice):
        soul.models.prepare([name])
