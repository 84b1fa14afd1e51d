"""Replays a branch in every saving mode, in short steps off the event loop."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import get_args

from leanchat.context.options import SavingModeName
from leanchat.context.plan_cache import PlanCache
from leanchat.core.messages import Message
from leanchat.engine.runs.run_config import RunConfig
from leanchat.engine.savings.mode_replay import ModeEstimate, ModeReplay, estimate_baseline

STEP_DURATION_S = 0.1
"""Progress is reported, and a cancellation takes effect, after each step."""


@dataclass(frozen=True)
class ModeComparison:
    """What a branch would have cost in each saving mode, and with context management off."""

    estimates: dict[SavingModeName, ModeEstimate]
    baseline: ModeEstimate


async def compare_modes(
    history: Sequence[Message], config: RunConfig, on_progress: Callable[[float], object]
) -> ModeComparison:
    """`on_progress` receives the completed fraction. The other options stay as in `config`."""
    history, _ = config.select_planned_history(history, PlanCache())
    modes: tuple[SavingModeName, ...] = get_args(SavingModeName)
    estimates = {}
    for index, mode in enumerate(modes):
        options = config.context_options.model_copy(update={"enabled": True, "saving": mode})
        replay = ModeReplay(history, config, options)
        while await asyncio.to_thread(_run_step, replay):
            on_progress((index + replay.replayed_count / len(history)) / len(modes))
        estimates[mode] = replay.create_estimate()
    return ModeComparison(estimates, await asyncio.to_thread(estimate_baseline, history, config))


def _run_step(replay: ModeReplay) -> bool:
    """Replay for about `STEP_DURATION_S`, and return whether replies may remain."""
    deadline = time.monotonic() + STEP_DURATION_S
    while replay.replay_next_reply():
        if time.monotonic() >= deadline:
            return True
    return False
