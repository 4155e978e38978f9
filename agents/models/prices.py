"""What a call costs by the price list that genai-prices ships, for providers that report no cost."""

from contextlib import suppress

from langchain_core.messages import UsageMetadata

from agents.models.config import ModelConfig
from agents.models.request import Request

_PRICE_LISTS = {
    "azure_openai": "azure",
    "azure_ai": "azure",
    "bedrock": "aws",
    "bedrock_converse": "aws",
    "anthropic_bedrock": "aws",
    "google_genai": "google",
    "google_vertexai": "google",
    "google_anthropic_vertex": "google",
    "mistralai": "mistral",
    "xai": "x-ai",
}
"""The names that genai-prices has for providers, where they are not LangChain's."""


def estimate_cost(request: Request, usage: UsageMetadata, config: ModelConfig) -> float | None:
    """Return US dollars, or None if the model has no known price. Ollama bills no tokens."""
    if request.provider == "ollama":
        return None
    from genai_prices import Usage, calc_price

    details: dict[str, int] = {
        k: v for k, v in usage.get("input_token_details", {}).items() if isinstance(v, int)
    }
    read = min(details.get("cache_read", 0), usage["input_tokens"])
    written = sum(details.get(key, 0) for key in ("cache_creation", "ephemeral_5m_input_tokens"))
    counts = Usage(
        input_tokens=usage["input_tokens"],
        cache_read_tokens=read,
        cache_write_tokens=min(written, usage["input_tokens"] - read),
        output_tokens=usage["output_tokens"],
    )
    with suppress(LookupError, ValueError):
        if request.provider == "openai":
            price = calc_price(counts, request.model, provider_api_url=config.url("openai"))
        else:
            price = calc_price(
                counts, request.model, provider_id=_PRICE_LISTS.get(request.provider, request.provider)
            )
        return float(price.total_price)
    # A gateway is on no list, so its model is priced as its maker sells it.
    with suppress(LookupError, ValueError):
        return float(calc_price(counts, request.model.rpartition("/")[2]).total_price)
    return None
