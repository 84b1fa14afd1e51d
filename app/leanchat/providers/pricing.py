"""Computes the cost of a request from its token usage."""

from leanchat.core.model import Model
from leanchat.core.request import ModelResponse
from leanchat.core.usage import Usage


def compute_cost_usd(
    model: Model, usage: Usage, reply: ModelResponse | None = None
) -> float | None:
    """Return the cost of one request, or None (never 0) if it is unknown.

    `reply` adds its web searches and generated images, or supplies the provider's billed amount.
    """
    if reply and reply.billed_usd is not None:
        return reply.billed_usd
    prices = model.prices
    # A prompt is never empty, so 0 input tokens means that the server did not report usage.
    if prices is None or (reply and not usage.input and (prices.input or prices.output)):
        return None
    search_cost_usd = (reply.search_count if reply else 0) * (prices.search or 0) / 1e3
    if prices.long and usage.input > (prices.long_above_tokens or 0):
        prices = prices.long

    read_price = prices.input if prices.cache_read is None else prices.cache_read
    write_price = prices.input if prices.cache_write is None else prices.cache_write
    image_price = prices.output if prices.output_image is None else prices.output_image
    uncached_tokens = max(0, usage.input - usage.cached - usage.cache_write)
    image_tokens = min(reply.image_tokens, usage.output) if reply else 0
    token_cost_usd = (
        uncached_tokens * prices.input
        + usage.cached * read_price
        + usage.cache_write * write_price
        + (usage.output - image_tokens) * prices.output
        + image_tokens * image_price
    ) / 1e6
    return search_cost_usd + token_cost_usd
