"""Finds the calls that a script has made, which are shown as steps beneath its own."""

from dataclasses import replace

from leanchat.core.events import RunState
from leanchat.core.messages import Message
from leanchat.core.parts import ToolCall


def list_nested_calls(
    call: ToolCall, result: Message | None, run_state: RunState | None
) -> list[tuple[ToolCall, Message | None]]:
    """Return each nested call of `call`, with its result as a message unless it is running.

    The message has the ID of `result`, or 0 while the script is running.
    """
    if result:
        is_preview = result.result.whole_tokens is not None
        return [
            (
                nested.call,
                replace(result, parts=(replace(nested.result, whole_tokens=0),))
                if is_preview
                else replace(result, parts=(nested.result,)),
            )
            for nested in result.result.nested_calls
        ]
    if not (run_state and (script := run_state.calls.get(call.id))):
        return []
    return [
        *((nested.call, Message("tool", (nested.result,))) for nested in script.nested_calls),
        *((other.call, None) for other in run_state.calls.values() if other.parent_id == call.id),
    ]


def select_result(message: Message, call_id: str) -> Message:
    """Return the tool message `message`, with the result of its nested call `call_id` if any."""
    for nested in message.result.nested_calls:
        if nested.call.id == call_id:
            return replace(message, parts=(nested.result,))
    return message
