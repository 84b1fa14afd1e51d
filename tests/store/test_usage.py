from datetime import date, datetime

from leanchat.core.history import UsageTotals
from leanchat.core.parts import ToolCall
from leanchat.core.usage import Saving, Usage
from tests.store.factories import create_chat_with, create_reply_message, create_result_message


def get_local_timestamp(day, hour):
    return datetime(2026, 3, day, hour, 30).astimezone().timestamp()


def test_usage_is_summed_by_chat_day_and_model_and_counts_unknown_prices(store):
    store.usage.record_usage(
        "a", "work", "big", Usage(10, 4, 2, 1), 0.5, get_local_timestamp(1, 0), Saving(70, 2.0)
    )
    store.usage.record_usage(
        "b", "work", "big", Usage(20, 0, 0, 2), 0.25, get_local_timestamp(1, 23), Saving(-20, -0.25)
    )
    store.usage.record_usage(
        "a", "home", "small", Usage(5, 0, 0, 5), None, get_local_timestamp(2, 0)
    )
    assert store.usage.get_chat_totals("a") == UsageTotals(
        Usage(15, 4, 2, 6),
        0.5,
        request_count=2,
        unpriced_count=1,
        saved_tokens=70,
        saved_usd=2,
        unmeasured_count=1,
    )
    assert store.usage.get_chat_totals("c") == UsageTotals(Usage(), 0, 0, 0)
    assert [(row.day, row.model, row.totals) for row in store.usage.list_daily_usage()] == [
        (date(2026, 3, 1), "big", UsageTotals(Usage(30, 4, 2, 3), 0.75, 2, 0, 50, 1.75)),
        (date(2026, 3, 2), "small", UsageTotals(Usage(5, 0, 0, 5), 0, 1, 1, unmeasured_count=1)),
    ]
    assert len(store.usage.list_daily_usage(since=get_local_timestamp(2, 0))) == 1


def test_tool_log_pairs_results_with_calls_and_paginates(store):
    first, second = (ToolCall(call_id, "read_file", {"path": call_id}) for call_id in ("c1", "c2"))
    denied = create_result_message("No.", "c1", outcome="denied")
    create_chat_with(
        store,
        create_reply_message("", first, second),
        create_result_message("", "c2", allowed_by="once"),
        denied,
        title="T",
    )
    store.chats.delete_chat(
        create_chat_with(store, create_reply_message("", first), create_result_message("hidden"))
    )
    [newest] = store.usage.list_tool_calls(limit=1)
    [older] = store.usage.list_tool_calls(before_id=newest.message_id)
    assert (newest.chat_title, newest.call, newest.result.outcome) == ("T", first, "denied")
    assert (older.position, older.call, older.result.allowed_by) == (2, second, "once")
