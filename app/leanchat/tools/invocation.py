"""Takes one call through preparation, authorization and execution."""

import asyncio
import json
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import partial

from leanchat.core.approval import ApprovalDecision, ApprovalPrompt, FormField
from leanchat.core.arguments import coerce_arguments
from leanchat.core.errors import LeanchatError
from leanchat.core.limits import MAX_TOOL_OUTPUT_BYTES
from leanchat.core.parts import AllowedBy, JsonObject, NestedCall, ToolCall, ToolOutcome, ToolResult
from leanchat.system.cancellation import propagate_cancellation
from leanchat.tools.call_authorizer import ApprovalCallback, CallAuthorizer, CallDeniedError
from leanchat.tools.context import FormCallback, ToolContext
from leanchat.tools.definition import NotUndoableError, PreparedCall, Tool, ToolOutput
from leanchat.tools.interruption import INTERRUPTED_MESSAGE, CallInterruptedError
from leanchat.tools.nested_calls import NestedCaller
from leanchat.tools.result_details import serialize_details

log = logging.getLogger(__name__)

MAX_INLINE_CHARACTERS = 100_000
"""Sanitizing a longer output takes more time than switching to a thread."""


class ToolInvocation:
    """One call of a tool. Use it through `ToolRegistry.call_tool`."""

    def __init__(
        self,
        call: ToolCall,
        context: ToolContext,
        authorizer: CallAuthorizer,
        request_approval: ApprovalCallback | None,
    ) -> None:
        self._call = call
        self._context = replace(
            context,
            call_id=call.id,
            request_form=context.request_form and partial(self._request_form, context.request_form),
            report_progress=self._report_progress,
            get_allowed_by=lambda: self._allowed_by,
        )
        self._on_progress = context.report_progress
        self._authorizer = authorizer
        self._request_approval = request_approval
        self._allowed_by: AllowedBy | None = None
        self._latest_progress = ""
        self._nested_calls: Sequence[NestedCall] = ()
        self._started_at = time.monotonic()

    async def run_call(self, tools: Mapping[str, Tool]) -> ToolResult:
        """Call the tool of `tools` that the call names. Every error becomes a result."""
        outcome: ToolOutcome = "failed"
        nested_caller = NestedCaller(self._call.id, tools, self._context)
        self._context = replace(self._context, nested_caller=nested_caller)
        self._nested_calls = nested_caller.finished_calls
        try:
            with propagate_cancellation():
                output = await self._prepare_and_execute(tools)
            outcome = "failed" if output.is_error else "done"
        except asyncio.CancelledError:
            if not (self._allowed_by or self._nested_calls):
                raise
            raise CallInterruptedError(self._create_interrupted_result()) from None
        except CallDeniedError as denial:
            outcome = "denied"
            output = ToolOutput(f"The user denied this call. {denial}".strip())
        except LeanchatError as error:
            output = ToolOutput(f"{error.message}\n{error.details}".strip())
        except Exception as error:
            log.exception("The tool %s failed", self._call.name)
            output = ToolOutput(
                f"{self._call.name} failed with an unexpected {type(error).__name__}."
            )
        if len(output.text) <= MAX_INLINE_CHARACTERS:
            return self._create_result(output, outcome)
        try:
            return await asyncio.to_thread(self._create_result, output, outcome)
        except asyncio.CancelledError:  # The call has finished, so its result must not be lost.
            raise CallInterruptedError(self._create_result(output, outcome)) from None

    async def _prepare_and_execute(self, tools: Mapping[str, Tool]) -> ToolOutput:
        _validate_call(self._call, tools)
        tool = tools[self._call.name]
        arguments = coerce_arguments(self._call.arguments, tool.definition.schema.schema)
        prepared = await tool.prepare_call(arguments, self._context)
        while True:
            with suppress(NotUndoableError):
                return await self._authorize_and_execute(prepared)

    async def _authorize_and_execute(self, prepared: PreparedCall) -> ToolOutput:
        self._allowed_by = None
        with self._pause_clock():
            self._allowed_by = await self._authorizer.authorize_call(
                prepared, self._context, self._request_approval
            )
        async with self._authorizer.policy.track_file_changes(prepared.effects):
            return await prepared.execute_call()

    async def _request_form(
        self, request_form: FormCallback, prompt: ApprovalPrompt, fields: tuple[FormField, ...]
    ) -> ApprovalDecision:
        with self._pause_clock():
            return await request_form(prompt, fields)

    @contextmanager
    def _pause_clock(self) -> Iterator[None]:
        """Exclude a wait for the user from the result's `duration_s`."""
        wait_started_at = time.monotonic()
        try:
            yield
        finally:
            self._started_at += time.monotonic() - wait_started_at

    def _report_progress(self, text: str) -> None:
        self._latest_progress = text
        self._on_progress(text)

    def _create_interrupted_result(self) -> ToolResult:
        text = INTERRUPTED_MESSAGE
        if self._latest_progress:
            text += f"\nIts last output:\n{self._latest_progress}"
        return self._create_result(ToolOutput(text), "interrupted")

    def _create_result(self, output: ToolOutput, outcome: ToolOutcome) -> ToolResult:
        return ToolResult(
            self._call.id,
            self._call.name,
            _sanitize_output(output.text),
            output.images,
            outcome,
            allowed_by=self._allowed_by or ("default" if outcome == "done" else None),
            duration_s=time.monotonic() - self._started_at,
            details=serialize_details(output.details),
            nested_calls=tuple(self._nested_calls),
            files=output.files,
        )


def _validate_call(call: ToolCall, tools: Mapping[str, Tool]) -> None:
    if call.name not in tools:
        name = call.name[:100]
        similar_names = get_close_matches(name, tools, 3)
        hint = f" Did you mean {' or '.join(similar_names)}?" if similar_names else ""
        raise LeanchatError(f"There is no tool named {name} in this chat.{hint}")
    if call.broken_arguments is not None or not _is_strict_json(call.arguments):
        raise LeanchatError(f"{call.name} did not run: its arguments are no valid JSON object.")


def _is_strict_json(arguments: JsonObject) -> bool:
    """JSON parsers accept lone surrogates and NaN, which files and servers reject."""
    try:
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return False
    return True


def _sanitize_output(text: str) -> str:
    """Truncate `text` to `MAX_TOOL_OUTPUT_BYTES`, and replace lone surrogates."""
    if text.isascii() and len(text) <= MAX_TOOL_OUTPUT_BYTES:
        return str(text)
    data = text.encode(errors="replace")
    if len(data) <= MAX_TOOL_OUTPUT_BYTES:
        return data.decode()
    note = f"\n[Cut here: the output is over the limit of {MAX_TOOL_OUTPUT_BYTES // 10**6} MB.]"
    return data[: MAX_TOOL_OUTPUT_BYTES - len(note)].decode(errors="ignore") + note
