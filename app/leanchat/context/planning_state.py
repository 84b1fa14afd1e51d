"""The contract of a compaction stage, and the state that the stages share."""

from collections.abc import Callable
from dataclasses import dataclass

from leanchat.context.budget import TokenBudget
from leanchat.context.options import ContextOptions
from leanchat.context.plans import ContextPlan, RequestSize, ServerClearingPlan
from leanchat.context.request_builder import RequestBuilder
from leanchat.context.saving_modes import SavingMode
from leanchat.core.edits import EditCause
from leanchat.core.request import ModelRequest, ToolSchema


@dataclass(frozen=True)
class RequestSnapshot:
    """The request before compaction. The provider has cached its prefix; a summary extends it."""

    request: ModelRequest | None
    """None if the request exceeds a provider limit, and so cannot be extended."""
    size: RequestSize
    total_tokens: float
    latest_message_tokens: dict[int, float]
    """The sizes of the last complete reply and the messages after it, by position."""


@dataclass
class PlanningState:
    """The inputs of one plan, and the decisions that earlier stages pass on to later ones."""

    builder: RequestBuilder
    options: ContextOptions
    saving_mode: SavingMode
    now: float
    force_summary: bool
    deferred_tools: tuple[ToolSchema, ...]
    nominal_budget: TokenBudget
    """The budget without the safety margin, as the user sees it."""
    budget: TokenBudget
    """The budget to compact to. `apply_safety_margin` lowers it."""
    previous_server_clearing: ServerClearingPlan | None = None
    """Set by `select_clearing_route` on the native route: what the last request had cleared."""
    cause: EditCause = "limit"
    """Set by `check_trigger`: why compaction is due."""
    snapshot: RequestSnapshot | None = None
    """Set by `check_trigger`, before the first edit that invalidates the provider's cache."""

    @property
    def is_over_token_limit(self) -> bool:
        return self.builder.total_tokens > self.budget.limit_tokens


CompactionStage = Callable[[PlanningState], ContextPlan | None]
"""Applies edits with `state.builder.apply_edit`. Returns a plan to end planning, or None."""
