"""`doctor --live`: one short, unstored chat that tests a provider against our assumptions.

Requests go through the real planner and wire format, but not through error recovery, which would
hide a failed assumption.
"""

import asyncio
import time
from dataclasses import replace

from leanchat.context.options import ContextOptions
from leanchat.context.planner import plan_context
from leanchat.context.plans import RequestPlan
from leanchat.context.response_analysis import drop_reasoning
from leanchat.core.edits import ContextEdit
from leanchat.core.errors import InvalidSignatureError, LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.model import Model
from leanchat.core.parts import ReasoningPart, TextPart, ToolCall, ToolResult
from leanchat.core.request import ModelResponse, StreamEvent, TextDelta, ToolSchema
from leanchat.core.tokens import estimate_tokens, format_token_count
from leanchat.core.usage import Usage
from leanchat.engine.diagnostics.live_check_report import (
    ASSUMPTION_TITLES,
    Assumption,
    Finding,
    FindingStatus,
    LiveCheckReport,
    anonymize_error,
)
from leanchat.engine.models.connection_manager import ConnectionManager
from leanchat.engine.runs.cost_tracker import (
    CostTracker,
    SpendingCapError,
    append_price_notice,
    estimate_cost_usd,
)
from leanchat.engine.runs.model_call import ModelCall
from leanchat.providers.endpoints import get_base_url, get_host

CHAT_ID = "live-check"
"""Names the check in the usage log and in cache keys."""
REQUEST_COUNT = 5
PAYLOAD_TOKENS = 5500
"""Providers cache no prefix shorter than their minimum, which is at most 4,096 tokens."""
EXPECTED_OUTPUT_TOKENS = 200
MAX_TEXT_TOKENS = 150
MAX_REASONING_TOKENS = 4096
MIN_STREAMED_CHARACTERS = 60
"""A shorter reply may arrive in one event even from a server that streams."""

SYSTEM_PROMPT = "This is a connection test. Follow each instruction exactly, and be brief."
STREAMING_PROMPT = "Count from 1 to 30 in one line, separated by commas."
CALLS_PROMPT = (
    "Work out 17 × 23 and 29 × 31. Then call read_record twice in the same reply, "
    "once with each product as the number."
)
PAYLOAD_LINE = "Line {number} of this record only gives the test its length.\n"
READ_RECORD = ToolSchema(
    "read_record",
    "Read the record with this number.",
    {"type": "object", "properties": {"number": {"type": "integer"}}, "required": ["number"]},
)
NO_CLEARING = ContextOptions(native=False)
"""Omits the option for server clearing, whose rejection must fail only its own assumption."""


class LiveCheck:
    """Tests `model`. Show `describe_expected_cost` to the user before `run_checks`."""

    def __init__(
        self, connections: ConnectionManager, cost_tracker: CostTracker, model: Model
    ) -> None:
        self._connections = connections
        self._cost_tracker = cost_tracker
        self._model = model
        self._payload_tokens = min(PAYLOAD_TOKENS, model.window_tokens // 7)  # Fits one page.
        self._expected_usage = Usage(
            input=2 * self._payload_tokens + 500 * REQUEST_COUNT,
            output=EXPECTED_OUTPUT_TOKENS * REQUEST_COUNT,
        )
        self._effort = _select_effort(model)
        self._history: list[Message] = []
        self._tools: tuple[ToolSchema, ...] = ()
        self._edits: tuple[ContextEdit, ...] = ()
        self._events: list[StreamEvent] = []
        self._findings: dict[Assumption, Finding] = {}
        self._current_assumption: Assumption = "streaming"
        """The assumption that fails if a request raises."""

    def describe_expected_cost(self) -> str:
        """Return a sentence with the expected tokens and dollars, without any cache discount."""
        usage = self._expected_usage
        description = TranslatableString(
            "The check sends {count} requests, about {tokens} tokens in all. "
            "Expected cost: ${cost:.2f}.",
            count=REQUEST_COUNT,
            tokens=format_token_count(usage.input + usage.output),
            cost=estimate_cost_usd(self._model, usage),
        )
        return append_price_notice(description, self._model)

    async def run_checks(self) -> LiveCheckReport:
        """Run the chat. An error fails the current assumption and skips the remaining ones.

        A missing key and the spending cap raise instead: they say nothing about the provider.
        """
        if not self._connections.get_options(self._model.connection).builtin:
            await self._connections.open_connection(self._model.connection)
        expected_usd = estimate_cost_usd(self._model, self._expected_usage)
        await self._cost_tracker.check_limit(self._model, expected_usd, None)
        try:
            await self._check_streaming()
            if self._model.tools:
                await self._check_parallel_calls()
                previous = await self._check_tool_results()
                previous = await self._check_cache(previous)
                await self._check_clearing(previous)
            else:
                await self._check_without_tools()
        except SpendingCapError:
            raise
        except LeanchatError as error:
            self._record_error(self._current_assumption, error)
        skipped_evidence = TranslatableString("Not tested, because an earlier request failed.")
        findings = tuple(
            self._findings.get(name) or Finding(name, "not applicable", skipped_evidence)
            for name in ASSUMPTION_TITLES
        )
        tracker = self._cost_tracker
        return LiveCheckReport(self._model, findings, tracker.usage, tracker.spent_usd)

    async def _check_streaming(self) -> None:
        self._append_prompt(STREAMING_PROMPT)
        _, response = await self._send_request()
        chunks = [event.text for event in self._events if isinstance(event, TextDelta)]
        length = sum(map(len, chunks))
        evidence = TranslatableString(
            "Characters: {length}. Chunks: {count}.", length=length, count=len(chunks)
        )
        if len(chunks) == 1 and length < MIN_STREAMED_CHARACTERS:
            self._record_finding("streaming", "not applicable", evidence)
        else:
            self._record_finding("streaming", _get_status(len(chunks) > 1), evidence)
        usage = response.usage
        evidence = TranslatableString(
            "Input: {input}. Output: {output}.", input=usage.input, output=usage.output
        )
        self._record_finding("usage", _get_status(usage.input > 0 and usage.output > 0), evidence)

    async def _check_parallel_calls(self) -> None:
        self._current_assumption = "parallel_calls"
        # Restart the history: declaring a tool would invalidate its signed reasoning.
        self._history, self._tools = [], (READ_RECORD,)
        self._append_prompt(CALLS_PROMPT)
        await self._send_request()
        valid_count = sum(
            call.name == READ_RECORD.name and "number" in call.arguments
            for call in self._history[-1].calls
        )
        evidence = TranslatableString("Valid calls in one reply: {count} of 2.", count=valid_count)
        self._record_finding("parallel_calls", _get_status(valid_count >= 2), evidence)
        if not self._history[-1].calls:  # The remaining checks need results.
            call = ToolCall("call00001", READ_RECORD.name, {"number": 391})
            self._history.pop()
            self._append_message(Message("assistant", (call,), ReplyInfo("", "")))

    async def _check_tool_results(self) -> ModelResponse:
        self._current_assumption = "tool_results"
        calls = self._history[-1].calls
        record = _create_payload_text(self._payload_tokens // len(calls))
        for call in calls:
            self._append_message(Message("tool", (ToolResult(call.id, call.name, record),)))
        has_reasoning = self._has_replayable_reasoning()
        plan, response = await self._send_request()
        if "reasoning" not in self._findings:
            if has_reasoning:
                self._record_finding(
                    "reasoning", "held", TranslatableString("The provider accepted it.")
                )
            else:
                self._record_finding(
                    "reasoning",
                    "not applicable",
                    TranslatableString("There was none to send back."),
                )
        estimated, counted = plan.metrics.estimated_tokens, response.usage.input
        evidence = TranslatableString(
            "Accepted. Prompt tokens: {counted} counted, {estimated} estimated.",
            counted=counted,
            estimated=estimated,
        )
        is_truncated = 0 < counted < estimated / 2
        self._record_finding("tool_results", _get_status(not is_truncated), evidence)
        return response

    async def _check_without_tools(self) -> None:
        for assumption in ("parallel_calls", "tool_results", "reasoning", "clearing"):
            self._record_finding(
                assumption, "not applicable", TranslatableString("The model does not use tools.")
            )
        self._current_assumption = "cache"
        self._append_prompt(f"{_create_payload_text(self._payload_tokens)}Reply with OK.")
        _, response = await self._send_request()
        await self._check_cache(response)

    async def _check_cache(self, previous: ModelResponse) -> ModelResponse:
        self._current_assumption = "cache"
        self._append_prompt("Reply with OK.")
        _, response = await self._send_request()
        prefix_tokens = previous.usage.input
        cached_tokens = min(response.usage.cached, prefix_tokens)
        prices = self._model.prices
        has_discount = self._model.native_clearing or (prices and prices.cache_read is not None)
        if cached_tokens or (has_discount and prefix_tokens and not self._model.local):
            evidence = TranslatableString(
                "{cached} of {prefix} repeated tokens were read from the cache.",
                cached=cached_tokens,
                prefix=prefix_tokens,
            )
            self._record_finding("cache", _get_status(cached_tokens >= prefix_tokens / 2), evidence)
        else:
            self._record_finding(
                "cache", "not applicable", TranslatableString("The server reports no cache.")
            )
        return response

    async def _check_clearing(self, previous: ModelResponse) -> None:
        self._current_assumption = "clearing"
        self._append_prompt("Reply with Done.")
        options = ContextOptions(trigger=self._payload_tokens // 2, keep=0)
        plan, response = await self._send_request(options)
        before, after = previous.usage.input, response.usage.input
        if not before:
            evidence = TranslatableString("The server reports no token counts.")
            self._record_finding("clearing", "not applicable", evidence)
            return
        is_smaller = after < before - self._payload_tokens / 4
        sizes = TranslatableString(
            "Prompt tokens: {before} before, {after} after.", before=before, after=after
        )
        if plan.route != "native":
            evidence = TranslatableString("By Leanchat. {sizes}", sizes=sizes)
            self._record_finding("clearing", _get_status(is_smaller), evidence)
            return
        cleared_tokens = response.server_clearing.tokens if response.server_clearing else 0
        evidence = TranslatableString(
            "By the provider: cleared_input_tokens {cleared}. {sizes}",
            cleared=cleared_tokens,
            sizes=sizes,
        )
        self._record_finding("clearing", _get_status(is_smaller and cleared_tokens > 0), evidence)

    def _has_replayable_reasoning(self) -> bool:
        """Gemini signs the call that follows its reasoning; the others sign the reasoning."""
        parts = [part for message in self._history for part in message.parts]
        is_signed = any(
            isinstance(part, ReasoningPart | ToolCall) and part.native for part in parts
        )
        return is_signed and any(isinstance(part, ReasoningPart) for part in parts)

    async def _send_request(
        self, options: ContextOptions = NO_CLEARING
    ) -> tuple[RequestPlan, ModelResponse]:
        """Send the history. Record and drop rejected reasoning, so that checks continue."""
        try:
            return await self._plan_and_send(options)
        except InvalidSignatureError as error:
            self._record_error("reasoning", error)
            self._edits += drop_reasoning(self._history)
            return await self._plan_and_send(options)

    async def _plan_and_send(self, options: ContextOptions) -> tuple[RequestPlan, ModelResponse]:
        model = self._model
        plan = await asyncio.to_thread(
            plan_context,
            self._history,
            self._edits,
            options,
            model,
            SYSTEM_PROMPT,
            self._tools,
            time.time(),
        )
        if not isinstance(plan, RequestPlan):
            raise LeanchatError(
                TranslatableString("The model's window is too small for the check.")
            )
        output_tokens = MAX_REASONING_TOKENS if model.efforts else MAX_TEXT_TOKENS
        request = replace(
            plan.request,
            effort=self._effort,
            cache_key=CHAT_ID,
            max_output_tokens=min(output_tokens, plan.request.max_output_tokens or output_tokens),
        )
        model_call = ModelCall(self._connections, self._cost_tracker, request)
        response = await model_call.send_request(on_event=self._events.append)
        reply_info = ReplyInfo(
            model.connection,
            model.id,
            model.api,
            usage=response.usage,
            prompt_tokens=response.prompt_tokens,
            request=plan.metrics,
        )
        self._edits += plan.edits
        self._append_message(Message("assistant", response.parts, reply_info))
        return plan, response

    def _append_prompt(self, text: str) -> None:
        for call in self._history[-1].calls if self._history else ():
            self._append_message(Message("tool", (ToolResult(call.id, call.name, "Not run."),)))
        self._append_message(Message("user", (TextPart(text),)))

    def _append_message(self, message: Message) -> None:
        position = len(self._history) + 1
        self._history.append(
            replace(message, id=position, position=position, created_at=time.time())
        )

    def _record_error(self, assumption: Assumption, error: LeanchatError) -> None:
        host = get_host(get_base_url(self._connections.get_options(self._model.connection)))
        self._record_finding(assumption, "failed", anonymize_error(error, host))

    def _record_finding(self, assumption: Assumption, status: FindingStatus, evidence: str) -> None:
        self._findings[assumption] = Finding(assumption, status, evidence)


def _get_status(has_held: bool) -> FindingStatus:
    return "held" if has_held else "failed"


def _select_effort(model: Model) -> str | None:
    """Return an effort at which `model` is likely to reason, so that there is some to replay."""
    if "medium" in model.efforts:
        return "medium"
    return next((effort for effort in model.efforts if effort != "none"), None)


def _create_payload_text(token_count: int) -> str:
    line_count = token_count // estimate_tokens(PAYLOAD_LINE.format(number=100))
    return "".join(PAYLOAD_LINE.format(number=number) for number in range(line_count))
