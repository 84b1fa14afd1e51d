"""The size limits of a request, in the model's tokens."""

from dataclasses import dataclass, replace

from leanchat.core.excerpts import compute_common_cap
from leanchat.core.model import Model

MIN_CLEARING_FRACTION = 0.1
"""A clearing pass must free this fraction of the trigger to justify invalidating the cache."""

_LIMIT_FRACTION = 0.85
_TARGET_FRACTION = 0.85
_MAX_ESTIMATE_ERROR = 0.3
"""By how much a tokenizer may exceed the estimate, for text that no response has counted yet."""
_RESERVED_OUTPUT_TOKENS = 4096
_MAX_PAGE_TOKENS = 64_000


@dataclass(frozen=True)
class TokenBudget:
    """The thresholds that the compaction stages compare a request's size with."""

    window_tokens: int
    limit_tokens: int
    """The largest request that may be sent."""
    trigger_tokens: int
    """The size above which old tool results are cleared."""
    preamble_tokens: float
    """The size of the system prompt and the tool definitions."""

    @property
    def available_tokens(self) -> float:
        return max(0, self.limit_tokens - self.preamble_tokens)

    @property
    def page_tokens(self) -> float:
        return min(_MAX_PAGE_TOKENS, self.available_tokens / 4)

    @property
    def target_tokens(self) -> float:
        """The size to compact to. It is below the limit, so that the next request fits too."""
        return _TARGET_FRACTION * self.limit_tokens

    def compute_result_cap(self, result_sizes: list[float]) -> float:
        """Return the size above which one of a reply's results is paginated."""
        return min(self.page_tokens, compute_common_cap(result_sizes, self.available_tokens / 2))

    def apply_safety_margin(self, unreported_tokens: float) -> "TokenBudget":
        """Return a budget that fits the window even if `unreported_tokens` is underestimated."""
        usable_tokens = 0.98 * self.window_tokens
        safe_tokens = max(
            usable_tokens - _MAX_ESTIMATE_ERROR * unreported_tokens,
            usable_tokens / (1 + _MAX_ESTIMATE_ERROR),
        )
        limit = min(self.limit_tokens, int(safe_tokens))
        return replace(self, limit_tokens=limit, trigger_tokens=min(self.trigger_tokens, limit))


def compute_prompt_limit(model: Model) -> int:
    """Return the largest prompt that leaves enough of the window for the reply."""
    window_tokens, output_tokens = model.window_tokens, model.output_cap_tokens
    if not model.chosen_output_tokens:
        output_tokens = min(output_tokens, _RESERVED_OUTPUT_TOKENS)
    reserved_tokens = min(output_tokens, window_tokens // 2)
    return int(min(_LIMIT_FRACTION * window_tokens, window_tokens - reserved_tokens))


def compute_max_output_tokens(model: Model, prompt_tokens: float, unreported_tokens: float) -> int:
    """Return the output cap. Some servers reject a prompt and cap that exceed the window."""
    margin_tokens = 0.02 * prompt_tokens + _MAX_ESTIMATE_ERROR * unreported_tokens
    remaining_tokens = int(model.window_tokens - prompt_tokens - margin_tokens)
    return min(model.output_cap_tokens, max(remaining_tokens, model.window_tokens // 16))
