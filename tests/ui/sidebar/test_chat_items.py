from datetime import UTC, datetime, timedelta

from leanchat.core.chats import Chat, Project
from leanchat.ui.sidebar.chat_items import create_chat_items

NOW = datetime(2027, 3, 15, 0, 30, tzinfo=UTC)


def create_chat(title, age_days=0.0, **fields):
    return Chat(title, title, 0, (NOW - timedelta(days=age_days)).timestamp(), length=1, **fields)


def format_outline(chats, projects=(), expanded_ids=(), statuses=None):
    items = create_chat_items(chats, projects, expanded_ids, statuses or {}, NOW)
    return [f"# {item.title}" if item.value is None else item.title for item in items]


def test_chats_are_grouped_by_calendar_period_newest_first():
    age_days = {"f": 400, "a": -3, "b": 0.1, "c": 3, "d": 20, "e": 45, "g": 20_000}
    assert format_outline([create_chat(*entry) for entry in age_days.items()]) == [
        *("# Today", "a", "# Yesterday", "b", "# Previous 7 days", "c", "# Previous 30 days", "d"),
        *("# January 2027", "e", "# 2026", "f", "# Earlier", "g"),
    ]


def test_each_chat_is_listed_once():
    chats = [
        create_chat("pinned", pinned=True, project_id="p"),
        create_chat("inside", project_id="p"),
        create_chat("orphan", project_id="gone"),
        create_chat("old", archived=True, pinned=True),
        Chat("unused", draft="not sent yet"),
    ]
    assert format_outline(chats, [Project("p", "Thesis")], expanded_ids={"p", "archive"}) == [
        *("# Pinned", "pinned", "# Projects", "Thesis", "inside", "New chat here"),
        *("# Today", "orphan", "Archived", "old"),
    ]


def test_collapsed_project_shows_the_waiting_status_of_its_chat():
    chats = [create_chat("a", project_id="p"), create_chat("b", 1, project_id="p")]
    _, item = create_chat_items(
        chats, [Project("p", "Thesis")], (), {"a": "running", "b": "waiting"}, NOW
    )
    assert (item.dot_color, item.state_text) == ("warning", "Waiting for your answer")
