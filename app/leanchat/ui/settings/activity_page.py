"""The Activity page."""

from leanchat.core.events import EngineEvent, ToolCallFinished
from leanchat.core.history import ToolLogEntry
from leanchat.engine.engine import Engine
from leanchat.ui.base.language import translate_text
from leanchat.ui.settings.page import SettingsPage
from leanchat.ui.shared.formatting import format_status, format_timestamp
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.containers import STRETCH, HBox
from leanchat.ui.widgets.labels import MessageLabel
from leanchat.ui.widgets.table import ReadOnlyTable

PAGE_SIZE = 200


class ActivityPage(SettingsPage):
    """A paginated log of tool calls, with each call's approval and outcome."""

    REFRESH_TOPICS = ("chats",)

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._calls: list[ToolLogEntry] = []
        self._page_cursors: list[int] = []
        """The `before_id` of each older page that has been opened; the last is the current page."""
        self.table = ReadOnlyTable(
            self.tr("Tool calls"),
            self.tr("Call"),
            self.tr("Chat"),
            self.tr("Allowed"),
            self.tr("Ended"),
            self.tr("When"),
            fixed_widths={1: 150},
            numeric_columns=[4],
            max_visible_rows=15,
        )
        self.table.row_chosen.connect(self._open_chat)
        self._empty_label = MessageLabel(role="secondary")
        self.newer_button = Button(self.tr("Newer"), on_click=self._show_newer_page)
        self.older_button = Button(self.tr("Older"), on_click=self._show_older_page)
        self.add_section(
            self.tr("Tool calls"),
            self._empty_label,
            self.table,
            HBox(STRETCH, self.newer_button, self.older_button),
            note=self.tr("Of all chats, newest first. Choose one to open its chat."),
        )

    def should_refresh(self, event: EngineEvent) -> bool:
        return isinstance(event, ToolCallFinished) or super().should_refresh(event)

    async def load_content(self) -> None:
        before_id = self._page_cursors[-1] if self._page_cursors else None
        calls = await self.engine.usage.list_tool_calls(PAGE_SIZE + 1, before_id)
        # A script and its calls share a message, and stay on one page.
        message_ids = list(dict.fromkeys(call.message_id for call in calls))
        self._calls = [call for call in calls if call.message_id not in message_ids[PAGE_SIZE:]]
        undone_paths = await self.engine.tools.checkpoints.get_undone_paths(
            [call.result for call in self._calls]
        )
        rows = list(map(self._format_cells, self._calls, map(bool, undone_paths)))
        self.table.set_rows(rows, (f"{row[0]}\n{row[1]}" for row in rows))
        self.table.setVisible(bool(calls))
        self._empty_label.set_message("" if calls else self.tr("No tool has been called yet."))
        self.newer_button.setVisible(bool(self._page_cursors))
        self.older_button.setVisible(len(message_ids) > PAGE_SIZE)

    def _format_cells(self, entry: ToolLogEntry, is_undone: bool) -> tuple[str, ...]:
        result = entry.result
        description = self.engine.tools.describe_call(entry.call, result)
        approval_labels = {
            "default": self.tr("by default"),
            "once": self.tr("once"),
            "chat": self.tr("in this chat"),
            "always": self.tr("always"),
            "auto": self.tr("by Auto mode"),
            "flag": self.tr("by --yes"),
            None: "–",
        }
        outcome = "undone" if is_undone else result.outcome
        server = f"{description.server}: " if description.server else ""
        return (
            f"{server}{translate_text(description.action_label)} {description.subject}",
            entry.chat_title or self.tr("Untitled chat"),
            approval_labels[result.allowed_by],
            self.tr("done") if outcome == "done" else format_status(outcome),
            format_timestamp(entry.created_at),
        )

    def _open_chat(self, row: int) -> None:
        entry = self._calls[row]
        self.chat_opened.emit(entry.chat_id, entry.message_id, entry.position)

    def _show_older_page(self) -> None:
        self._page_cursors.append(self._calls[-1].message_id)
        self.table.scrollToTop()
        self.refresh_page()

    def _show_newer_page(self) -> None:
        del self._page_cursors[-1:]
        self.refresh_page()
