"""Builds the request for a summary: by extending the cached request, or by quoting the chat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

from leanchat.context.budget import TokenBudget, compute_max_output_tokens
from leanchat.context.planning_state import RequestSnapshot
from leanchat.context.request_builder import RequestBuilder
from leanchat.core.edits import ExtractEdit, PrefixEdit
from leanchat.core.excerpts import abridge_text, compute_common_cap, wrap_in_tag
from leanchat.core.messages import Message
from leanchat.core.parts import TextPart
from leanchat.core.request import ModelRequest
from leanchat.core.text import extract_sent_text

_PROMPT_TOKENS = 120
_WORDS_PER_TOKEN = 0.6
_MAX_PIECE_COUNT = 40
"""Only the newest pieces are sent to the model. Older ones are replaced by a digest."""


@dataclass(frozen=True)
class SummaryRequest:
    """A request for a summary up to position `through`. `SummaryPlan` documents the fields."""

    request: ModelRequest | None
    through: int
    prompt_tokens: int = 0
    remaining_prompt_tokens: tuple[int, ...] = ()


@dataclass
class TranscriptPiece:
    """Consecutive whole exchanges, up to position `through`, for one summary request."""

    through: int
    tokens: float


def extend_cached_request(
    builder: RequestBuilder,
    budget: TokenBudget,
    snapshot: RequestSnapshot,
    through: int,
    summary_tokens: int,
) -> SummaryRequest | None:
    """Return the last request with the summary prompt appended, or None if that does not fit.

    Only the prompt forbids tool calls: a changed `tool_choice` would invalidate the cache.
    """
    if not (cached := snapshot.request):
        return None
    end = max(through, builder.last_reply_position - 1)
    messages = tuple(message for message in cached.messages if message.position <= end)
    omitted = cached.messages[len(messages) :]
    omitted_tokens = sum(snapshot.latest_message_tokens[message.position] for message in omitted)
    prompt_tokens = snapshot.total_tokens - omitted_tokens
    if prompt_tokens > budget.limit_tokens:
        return None
    if options := cached.server_clearing:
        keep = options.keep - sum(message.role == "tool" for message in omitted)
        trigger_tokens = min(options.trigger_tokens, int(prompt_tokens))
        options = replace(options, keep=max(0, keep), trigger_tokens=trigger_tokens)
    prompt_tokens += _PROMPT_TOKENS * builder.calibration.token_ratio
    unreported_tokens = min(prompt_tokens, builder.unreported_tokens)
    request = replace(
        cached,
        messages=(*messages, Message("user", (TextPart(_format_prompt(summary_tokens)),))),
        server_clearing=options,
        max_output_tokens=compute_max_output_tokens(
            builder.model, prompt_tokens, unreported_tokens
        ),
    )
    return SummaryRequest(request, through, round(prompt_tokens))


def split_transcript(
    builder: RequestBuilder, budget: TokenBudget, positions: range, summary_tokens: int
) -> list[TranscriptPiece]:
    """Split `positions` into pieces of as many whole exchanges as fit one request, at least one."""
    max_tokens = _compute_transcript_tokens(builder, budget) - 2 * summary_tokens
    pieces: list[TranscriptPiece] = []
    exchange_tokens = 0.0
    for position in positions:
        exchange_tokens += builder.get_tokens(position)
        if position == positions[-1] or not builder.rendered[position + 1].is_result:
            if not pieces or pieces[-1].tokens + exchange_tokens > max_tokens:
                pieces.append(TranscriptPiece(position, 0))
            pieces[-1].through = position
            pieces[-1].tokens += exchange_tokens
            exchange_tokens = 0
    return pieces or [TranscriptPiece(positions.stop - 1, 0)]


def create_piece_request(
    builder: RequestBuilder,
    budget: TokenBudget,
    previous: PrefixEdit | None,
    pieces: Sequence[TranscriptPiece],
    summary_tokens: int,
) -> SummaryRequest:
    """Return a request that quotes the `previous` summary and the oldest of `pieces`."""
    if len(pieces) > _MAX_PIECE_COUNT:
        return SummaryRequest(None, pieces[-_MAX_PIECE_COUNT - 1].through)
    max_tokens, through = _compute_transcript_tokens(builder, budget), pieces[0].through
    transcript = _format_transcript(builder, previous, through, max_tokens)
    text = f"{wrap_in_tag('chat', transcript)}\n\n{_format_prompt(summary_tokens)}"
    prompt_tokens = builder.calibration.overhead_tokens + builder.calibration.count_new_tokens(text)
    request = ModelRequest(
        builder.model,
        (Message("user", (TextPart(text),)),),
        max_output_tokens=compute_max_output_tokens(builder.model, prompt_tokens, prompt_tokens),
    )
    tail_positions = range(pieces[-1].through + 1, len(builder.history) + 1)
    tail_tokens = sum(map(builder.get_tokens, tail_positions))
    later_tokens = (*(piece.tokens for piece in pieces[1:]), tail_tokens)
    later_sizes = (round(min(max_tokens, summary_tokens + tokens)) for tokens in later_tokens)
    return SummaryRequest(
        request, through, round(prompt_tokens), (round(prompt_tokens), *later_sizes)
    )


def format_transcript_entry(message: Message) -> str:
    return f"{message.ref} {message.role}: {extract_sent_text(message)}"


def _format_transcript(
    builder: RequestBuilder, previous: PrefixEdit | None, through: int, max_tokens: float
) -> str:
    """Join the entries up to `through`, abridging the longest ones to fit `max_tokens`."""
    count_tokens = builder.calibration.count_new_tokens
    # Unlike a summary, an extract does not include the user's messages.
    kept = previous.kept if isinstance(previous, ExtractEdit) else ()
    positions = (*kept, *range(previous.through + 1 if previous else 1, through + 1))
    entries = [previous.text] if previous else []
    entries += [format_transcript_entry(builder.get_message(position)) for position in positions]
    sizes = [count_tokens(entry) + 2 for entry in entries]
    cap_tokens = min(max_tokens, compute_common_cap(sizes, max_tokens))
    transcript = "\n\n".join(
        entry if tokens <= cap_tokens else abridge_text(entry, cap_tokens - 2, count_tokens)
        for entry, tokens in zip(entries, sizes, strict=True)
    )
    return abridge_text(transcript, max_tokens, count_tokens)


def _compute_transcript_tokens(builder: RequestBuilder, budget: TokenBudget) -> float:
    return 0.9 * budget.limit_tokens - builder.calibration.convert_total(_PROMPT_TOKENS)


def _format_prompt(summary_tokens: int) -> str:
    return _load_prompt_template().format(words=int(summary_tokens * _WORDS_PER_TOKEN))


@cache
def _load_prompt_template() -> str:
    return (files("leanchat.resources") / "prompts/summary.txt").read_text("utf-8").strip()
