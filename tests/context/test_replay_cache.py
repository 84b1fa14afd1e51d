"""The cost benchmark's cache follows Anthropic's invalidation rules."""

from tests.benchmarks.replay import ContextItem, CostSimulator


def test_changed_tool_choice_invalidates_the_message_cache():
    simulator, items = CostSimulator(preamble_tokens=100), [ContextItem("user", 5000)]
    simulator.charge_request(items)
    assert simulator.count_cached_tokens(items) == (5100, 5100)

    simulator.tool_choice = {"type": "none"}

    assert simulator.count_cached_tokens(items) == (100, 100)


def test_cache_expires_after_five_minutes_without_a_request():
    simulator, items = CostSimulator(preamble_tokens=100), [ContextItem("user", 5000)]
    simulator.charge_request(items)
    simulator.advance_time(300)
    assert simulator.count_cached_tokens(items) == (5100, 5100)

    simulator.advance_time(601)

    assert simulator.count_cached_tokens(items) == (0, 0)
