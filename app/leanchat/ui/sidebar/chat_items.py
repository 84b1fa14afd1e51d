"""Sorts and groups chats into the items of the chat list."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from PySide6.QtCore import QCoreApplication, QDate, QLocale

from leanchat.core.chats import Chat, Project
from leanchat.ui.widgets.item_list import ListItem
from leanchat.ui.widgets.picker import create_list_section

ChatStatus = Literal["running", "waiting", "finished", "failed"]

ARCHIVE_GROUP_ID = "archive"


class ChatGroup(NamedTuple):
    """The value of a collapsible item: a project or the archive. A chat's value is its ID."""

    id: str


class NewChatLink(NamedTuple):
    """The value of a project's "New chat here" item."""

    project_id: str
    kind: Literal["new"] = "new"
    """Makes this tuple unequal to the `ChatGroup` with the same ID."""


def get_chat_title(chat: Chat) -> str:
    return chat.title or QCoreApplication.translate("Chats", "New chat")


def create_chat_items(
    chats: Iterable[Chat],
    projects: Sequence[Project],
    expanded_ids: Collection[str],
    statuses: Mapping[str, ChatStatus],
    now: datetime,
) -> list[ListItem]:
    """Return the pinned chats, the projects, the other chats by period, and the archive."""
    pinned: list[Chat] = []
    ungrouped: list[Chat] = []
    archived: list[Chat] = []
    by_project: dict[str | None, list[Chat]] = {project.id: [] for project in projects}
    for chat in sorted(chats, key=lambda chat: chat.updated_at, reverse=True):
        if not (chat.length or chat.title or chat.id in statuses):
            continue
        if chat.archived:
            archived.append(chat)
        elif chat.pinned:
            pinned.append(chat)
        else:
            by_project.get(chat.project_id, ungrouped).append(chat)

    def create_chat_item(chat: Chat, *, is_indented: bool = False) -> ListItem:
        item = ListItem(get_chat_title(chat), chat.id, button_icon="more", is_indented=is_indented)
        return _add_status_dot(item, statuses[chat.id]) if chat.id in statuses else item

    def create_group_items(group_item: ListItem, members: Sequence[Chat]) -> list[ListItem]:
        if group_item.value.id in expanded_ids:
            member_items = (create_chat_item(chat, is_indented=True) for chat in members)
            return [group_item._replace(icon="chevron-down"), *member_items]
        member_statuses = [statuses[chat.id] for chat in members if chat.id in statuses]
        if not member_statuses:
            return [group_item]
        status: ChatStatus = "waiting" if "waiting" in member_statuses else member_statuses[0]
        return [_add_status_dot(group_item, status)]

    project_items: list[ListItem] = []
    for project in projects:
        group_item = ListItem(project.name, ChatGroup(project.id), "folder", button_icon="more")
        project_items += create_group_items(group_item, by_project[project.id])
        if project.id in expanded_ids:
            title = QCoreApplication.translate("Chats", "New chat here")
            link = NewChatLink(project.id)
            project_items.append(ListItem(title, link, is_indented=True, is_muted=True))

    pinned_items = map(create_chat_item, pinned)
    items = create_list_section(QCoreApplication.translate("Chats", "Pinned"), pinned_items)
    items += create_list_section(QCoreApplication.translate("Chats", "Projects"), project_items)
    period_start = float("inf")
    for chat in ungrouped:
        if chat.updated_at < period_start:
            heading, period_start = _find_period(chat.updated_at, now)
            items.append(ListItem(heading))
        items.append(create_chat_item(chat))
    if archived:
        title = QCoreApplication.translate("Chats", "Archived")
        archive_item = ListItem(title, ChatGroup(ARCHIVE_GROUP_ID), "archive")
        items += create_group_items(archive_item, archived)
    return items


def _add_status_dot(item: ListItem, status: ChatStatus) -> ListItem:
    dot_color, state_text = {
        "running": ("accent", QCoreApplication.translate("Chats", "Running")),
        "waiting": ("warning", QCoreApplication.translate("Chats", "Waiting for your answer")),
        "finished": ("success", QCoreApplication.translate("Chats", "Has a new reply")),
        "failed": ("error", QCoreApplication.translate("Chats", "Ended with an error")),
    }[status]
    return item._replace(dot_color=dot_color, state_text=state_text)


def _find_period(timestamp: float, now: datetime) -> tuple[str, float]:
    """Return the heading and start time of the period that contains `timestamp`."""
    earlier = QCoreApplication.translate("Chats", "Earlier"), float("-inf")
    return next((period for period in _iterate_periods(now) if timestamp >= period[1]), earlier)


def _iterate_periods(now: datetime) -> Iterator[tuple[str, float]]:
    """Yield each period's heading and start time, newest first."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    for heading, days in (
        (QCoreApplication.translate("Chats", "Today"), 0),
        (QCoreApplication.translate("Chats", "Yesterday"), 1),
        (QCoreApplication.translate("Chats", "Previous 7 days"), 7),
        (QCoreApplication.translate("Chats", "Previous 30 days"), 30),
    ):
        yield heading, (today - timedelta(days=days)).timestamp()
    month = today.replace(day=1)
    for _ in range(12):
        pattern = QCoreApplication.translate("Chats", "MMMM yyyy", "a month, as a Qt date format")
        yield QLocale().toString(QDate(month.year, month.month, 1), pattern), month.timestamp()
        month = (month - timedelta(days=1)).replace(day=1)
    for year in range(month.year, 2015, -1):
        yield str(year), month.replace(year=year, month=1).timestamp()
