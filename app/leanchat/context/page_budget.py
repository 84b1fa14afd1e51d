"""The `PageBudget` that the next plan will apply to the results of a reply's calls."""

import math
from collections.abc import Sequence

from leanchat.context.budget import TokenBudget
from leanchat.context.plans import RequestPlan
from leanchat.context.token_calibration import compute_calibration
from leanchat.core.messages import Message
from leanchat.core.pagination import PageBudget
from leanchat.core.tokens import estimate_tokens

_USABLE_FRACTION = 0.9
"""Leaves a margin for instructions or tools that grow before the next request."""


def compute_page_budget(
    plan: RequestPlan, history: Sequence[Message], call_count: int
) -> PageBudget:
    """`history` ends with the reply to `plan`, whose token count calibrates the next plan."""
    request, size = plan.request, plan.size
    calibration = compute_calibration(history, request.model)
    preamble_estimate = estimate_tokens(request.system) + sum(tool.tokens for tool in request.tools)
    budget = TokenBudget(
        size.window, size.limit, size.trigger, calibration.convert_total(preamble_estimate)
    )
    max_tokens = budget.compute_result_cap([math.inf] * call_count)
    return PageBudget(
        _USABLE_FRACTION * max_tokens, calibration.count_new_tokens, request.model.images
    )
