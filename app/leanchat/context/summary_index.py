"""Builds the index that follows a summary: the exact strings that a paraphrase would lose."""

from collections import defaultdict

from leanchat.context.request_builder import RequestBuilder
from leanchat.context.terms import (
    build_term_index,
    extract_message_terms,
    extract_terms,
    get_short_arguments,
)
from leanchat.core.edits import SummaryEdit
from leanchat.core.excerpts import take_head

_MAX_SCANNED_MESSAGES = 1000
_MAX_TERMS_PER_MESSAGE = 300
_ARGUMENTS_FRACTION = 0.5
_MIN_ARGUMENT_CHARACTERS = 20
_AUTHORED_TERM_WEIGHT = 3
"""The weight of a term that the user or the model wrote, relative to one in a tool result."""


def build_summary_index(builder: RequestBuilder, summary: SummaryEdit, max_tokens: float) -> str:
    """List the most recent and frequent terms and call arguments that the request would lose."""
    count_tokens = builder.calibration.count_new_tokens
    arguments, terms = _rank_strings(builder, summary.through)
    visible = set(extract_terms(summary.text))
    for position in range(summary.through + 1, len(builder.history) + 1)[:_MAX_SCANNED_MESSAGES]:
        message = builder.get_message(position)
        visible.update(builder.compute_cached(extract_message_terms, message))
        for call in message.calls:
            visible.update(get_short_arguments(call.arguments))
    lines = "".join(f"{argument}\n" for argument in arguments if argument not in visible)
    lines = take_head(lines, max_tokens * _ARGUMENTS_FRACTION, count_tokens).rpartition("\n")[0]
    arguments_section = f"Used in calls:\n{lines}" if lines else ""
    visible.update(extract_terms(arguments_section))
    term_tokens = max_tokens - count_tokens(f"Names:\n{arguments_section}\n")
    term_index = build_term_index(terms, term_tokens, visible, count_tokens)
    terms_section = f"Names: {term_index}" if term_index else ""
    return "\n".join(filter(None, [terms_section, arguments_section]))


def _rank_strings(builder: RequestBuilder, through: int) -> tuple[list[str], list[str]]:
    """Return the call arguments and the terms up to `through`, each by weight per character."""
    argument_weights: dict[str, float] = defaultdict(float)
    term_weights: dict[str, float] = defaultdict(float)
    age = 0
    for message in reversed(builder.history[max(0, through - _MAX_SCANNED_MESSAGES) : through]):
        age += message.role == "assistant"
        weight = 1 / (age + 6)
        for call in message.calls:
            for argument in get_short_arguments(call.arguments):
                if len(argument) >= _MIN_ARGUMENT_CHARACTERS:
                    argument_weights[argument] += weight
        terms = builder.compute_cached(extract_message_terms, message)
        for rank, term in enumerate(terms[:_MAX_TERMS_PER_MESSAGE]):
            if message.role == "tool":
                term_weights[term] += weight / (1 + rank / 10)
            else:
                term_weights[term] += weight * _AUTHORED_TERM_WEIGHT
    return _sort_by_density(argument_weights), _sort_by_density(term_weights)


def _sort_by_density(weights: dict[str, float]) -> list[str]:
    return sorted(weights, key=lambda text: -weights[text] / (len(text) + 4))
