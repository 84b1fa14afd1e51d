"""The planner on recorded tool loops. `tests.benchmarks.cost` replays all of them."""

import pytest

from leanchat.context.options import ContextOptions
from tests.benchmarks.peers import PeerPolicy, create_peer_policies
from tests.benchmarks.replay import PlannerPolicy, replay_trace
from tests.benchmarks.traces import load_trace


@pytest.fixture(scope="module")
def trace(corpus):
    return load_trace(corpus / "traces" / "chatcode-07.json.gz")


def test_each_saving_mode_costs_less_than_the_previous_one(trace):
    modes = [
        PlannerPolicy(ContextOptions(saving=mode)) for mode in ("at-trigger", "balanced", "thrifty")
    ]
    unmanaged, default, balanced, thrifty = (
        replay_trace(trace, policy, 200_000) for policy in [PeerPolicy(), *modes]
    )
    assert unmanaged.misses == 0
    assert unmanaged.strict_cost > default.strict_cost > balanced.strict_cost > thrifty.strict_cost


@pytest.mark.parametrize("native", [True, False])
def test_recorded_loop_fits_8k_with_fewer_misses_than_codex(trace, native):
    result = replay_trace(trace, PlannerPolicy(ContextOptions(), native), 8192)
    assert result.largest_tokens <= 8192
    assert result.misses < replay_trace(trace, create_peer_policies(8192)["Codex"], 8192).misses
