"""The sections of the Context pane that list tool results: pinned ones, and ones about to go."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt

from leanchat.core.tokens import format_token_count
from leanchat.engine.context_forecast import ListedResult
from leanchat.tools.registry import ToolRegistry
from leanchat.ui.base.language import translate_text
from leanchat.ui.context.sections import PaneSection
from leanchat.ui.shared.formatting import format_tokens
from leanchat.ui.widgets.buttons import IconButton
from leanchat.ui.widgets.containers import HBox, VBox
from leanchat.ui.widgets.labels import ElidedLabel, Label, MessageLabel, format_tooltip

MAX_PENDING_ROWS = 4


class _ResultSection(PaneSection):
    """A title with the total size of some results, and a row for each. It is hidden when empty."""

    def __init__(
        self, title: str, tools: ToolRegistry, set_pinned: Callable[[int, bool], object]
    ) -> None:
        super().__init__()
        self._tools = tools
        self._set_pinned = set_pinned
        self._results: Sequence[ListedResult] = ()
        self._total_label = Label(role="secondary")
        self._rows = VBox(spacing=0)
        self._note_label = MessageLabel()
        title_label = ElidedLabel(title, "strong")
        heading = HBox(title_label, self._total_label, expanding=title_label)
        self.set_items(heading, self._rows, self._note_label)
        self.hide()

    def _show_rows(
        self, results: Sequence[ListedResult], *, are_pinned: bool, max_count: int | None = None
    ) -> None:
        if results == self._results:
            return  # New rows would lose the keyboard focus.
        self._results = results
        self._total_label.setText(format_tokens(sum(result.tokens for result in results)))
        self._rows.clear_items()
        for result in results[:max_count]:
            self._rows.addLayout(self._create_row(result, are_pinned))
        self.setVisible(bool(results))

    def _create_row(self, result: ListedResult, is_pinned: bool) -> HBox:
        description = self._tools.describe_call(result.call)
        name = f"{translate_text(description.action_label)} {description.subject}".strip()
        label = ElidedLabel(name, mode=Qt.TextElideMode.ElideMiddle)
        label.setToolTip(format_tooltip(name))
        template = self.tr("Unpin {name}") if is_pinned else self.tr("Keep in context: {name}")
        button = IconButton(
            "close" if is_pinned else "pin",
            template.format(name=name),
            size=24,
            on_click=partial(self._set_pinned, result.position, not is_pinned),
        )
        token_label = Label(format_token_count(result.tokens), "secondary")
        return HBox(label, token_label, button, expanding=label)


class PinnedSection(_ResultSection):
    """The results that the user keeps in context, each with a button to unpin it."""

    def show_results(self, results: Sequence[ListedResult]) -> None:
        self._show_rows(results, are_pinned=True)


class PendingSection(_ResultSection):
    """The oldest of the results that the next request removes, each with a button to pin it."""

    def show_results(self, results: Sequence[ListedResult]) -> None:
        self._show_rows(results, are_pinned=False, max_count=MAX_PENDING_ROWS)
        hidden_count = len(results) - MAX_PENDING_ROWS
        note = self.tr("And {count:,} more, marked in the chat.").format(count=hidden_count)
        self._note_label.set_message(note if hidden_count > 0 else "")
