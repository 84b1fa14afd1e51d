"""The parameters of each value of the `saving` setting."""

from dataclasses import dataclass

from leanchat.context.options import SavingModeName
from leanchat.core.model import Model


@dataclass(frozen=True)
class SavingMode:
    """When an extract replaces the start of the chat, and how much it quotes."""

    max_extract_tokens: int = 0
    """0 if the mode clears old results instead."""
    min_uses_per_million: float = 0
    """The expected uses per million tokens that a passage must reach to be quoted."""
    min_request_tokens: int = 0
    """Above this request size, an extract is also written whenever that lowers the cost."""
    user_tokens: int = 0
    """Once the earlier user messages exceed this size, their attachments are shortened."""
    retrieval_tokens: int = 1200
    """The largest size of the passages that are retrieved for one user message."""

    @property
    def uses_extracts(self) -> bool:
        return self.max_extract_tokens > 0


SAVING_MODES: dict[SavingModeName, SavingMode] = {
    "at-trigger": SavingMode(),
    "balanced": SavingMode(
        max_extract_tokens=40_000,
        min_uses_per_million=28,
        min_request_tokens=30_000,
        user_tokens=40_000,
        retrieval_tokens=800,
    ),
    "thrifty": SavingMode(
        max_extract_tokens=24_000,
        min_uses_per_million=150,
        min_request_tokens=12_000,
        user_tokens=4000,
        retrieval_tokens=400,
    ),
}


def get_saving_mode(name: SavingModeName, model: Model) -> SavingMode:
    """Return the mode `name`, or the default for a local or free model, which has no cost."""
    is_paid = not model.local and (model.prices is None or model.prices.input > 0)
    return SAVING_MODES[name if is_paid else "at-trigger"]
