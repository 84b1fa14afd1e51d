"""The agent loop."""

from dataclasses import dataclass

from leanchat.core.events import RunOutcome
from leanchat.core.model import Model
from leanchat.engine.branch import Branch
from leanchat.engine.runs.message_queue import MessageQueue
from leanchat.engine.runs.model_requester import ModelRequester
from leanchat.engine.runs.reply_monitor import ReplyMonitor
from leanchat.engine.runs.run_state_tracker import RunStateTracker
from leanchat.engine.runs.tool_executor import ToolExecutor

SKIPPED_CALL_MESSAGES = {
    "length": "Not run: the reply reached its length limit, so this call may be incomplete.",
    "refused": "Not run: the reply was refused.",
}


@dataclass(frozen=True)
class RunResult:
    """How a run ended."""

    outcome: RunOutcome
    text: str = ""
    """The text of the last reply."""
    model: Model | None = None
    """The model of the last round. None unless the agent loop returned this result."""


async def run_agent_loop(
    branch: Branch,
    model_requester: ModelRequester,
    tool_executor: ToolExecutor,
    state_tracker: RunStateTracker,
    message_queue: MessageQueue,
) -> RunResult:
    """Request replies and execute their tool calls, until a reply has no calls.

    The caller holds the chat lock of `branch`. Each step is stored before the next one starts, so
    cancelling the task loses nothing.
    """
    round_count, text = 0, ""
    monitor = ReplyMonitor(tool_executor.is_polling_call)
    while True:
        state_tracker.set_phase("preparing")
        if await message_queue.store_messages(branch):
            round_count, monitor = 0, ReplyMonitor(tool_executor.is_polling_call)
        config = await model_requester.load_config(branch)
        if monitor.is_looping:
            return RunResult("loop", text, config.model)
        if round_count >= config.settings.tools.max_rounds:
            return RunResult("max_rounds", text, config.model)

        message, plan = await model_requester.request_reply(branch, config, monitor)
        assert message.reply
        round_count += 1
        text, stop_reason = message.text, message.reply.stop

        if stop_reason in ("length", "refused"):
            await tool_executor.store_missing_results(
                branch, SKIPPED_CALL_MESSAGES[stop_reason], "failed"
            )
            return RunResult(stop_reason, text, config.model)
        if message.calls:
            state_tracker.set_phase("tools")
            await tool_executor.execute_calls(branch, config, plan)
            monitor.record_round(message.calls, branch.history[message.position :])
        elif not (stop_reason == "paused" or message.has_note or message_queue.has_queued_messages):
            return RunResult("empty" if message.is_blank else "end", text, config.model)
