"""The retry state of `ErrorRecovery`."""

import pytest

from leanchat.core.errors import (
    AuthenticationError,
    ContextOverflowError,
    PrefixMismatchError,
    RequestTooLargeError,
    ToolsUnsupportedError,
)
from leanchat.core.model import Model
from leanchat.core.request import ModelRequest
from leanchat.engine.runs.error_recovery import (
    MAX_OVERFLOW_RETRIES,
    DropReasoning,
    ErrorRecovery,
    ShrinkWindow,
)

REQUEST = ModelRequest(Model("work", "model", "anthropic"), ())


def select_actions(error, count, *, is_context_managed=True):
    recovery = ErrorRecovery(is_context_managed=is_context_managed)
    return [recovery.select_action(error, REQUEST) for _ in range(count)]


def test_overflow_retries_are_limited():
    error = ContextOverflowError("Too long")
    expected = [ShrinkWindow(error)] * MAX_OVERFLOW_RETRIES + [None]
    assert select_actions(error, MAX_OVERFLOW_RETRIES + 1) == expected


def test_reasoning_is_dropped_once():
    actions = select_actions(PrefixMismatchError("Invalid signature"), 2)
    assert actions == [DropReasoning(is_bound_to_prefix=True), None]


@pytest.mark.parametrize("error_class", [ContextOverflowError, RequestTooLargeError])
def test_request_is_not_reduced_without_context_management(error_class):
    assert select_actions(error_class("Too large"), 1, is_context_managed=False) == [None]


@pytest.mark.parametrize("error_class", [AuthenticationError, ToolsUnsupportedError])
def test_error_that_no_change_to_the_request_fixes_has_no_action(error_class):
    assert select_actions(error_class("Rejected"), 1) == [None]
