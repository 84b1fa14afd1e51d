"""Token usage, as reported by a provider, and the estimated saving."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    """The token counts of one request, or the sum over several."""

    input: int = 0
    """All prompt tokens, including `cached` and `cache_write`."""
    cached: int = 0
    cache_write: int = 0
    output: int = 0
    """All output tokens, including reasoning."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.cached + other.cached,
            self.cache_write + other.cache_write,
            self.output + other.output,
        )


@dataclass(frozen=True)
class Saving:
    """What context management saved on one request. It is negative for an added cost."""

    tokens: int = 0
    usd: float | None = 0.0
    """None if the price is unknown."""
