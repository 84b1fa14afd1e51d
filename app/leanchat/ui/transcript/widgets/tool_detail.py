"""The card below an expanded tool call."""

import asyncio
import json
import re
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from leanchat.core.messages import Message
from leanchat.core.parts import ToolCall
from leanchat.tools.result_details import FileChangeRecord, has_file_change, parse_details
from leanchat.tools.tables.query_results import parse_shown_rows
from leanchat.ui.base.language import translate_text
from leanchat.ui.base.theme import get_theme
from leanchat.ui.shared.formatting import (
    format_edit_explanation,
    format_replacement_text,
    format_tokens,
    join_fields,
)
from leanchat.ui.transcript.models.rows import ToolDetailContent
from leanchat.ui.transcript.models.transcript_model import TranscriptModel
from leanchat.ui.transcript.rendering.layout import measure_layout_height, stack_if_too_wide
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget
from leanchat.ui.transcript.widgets.attachments import AttachmentGrid
from leanchat.ui.transcript.widgets.excerpt_view import (
    EXCERPT_PADDING,
    MAX_EXCERPT_CHARACTERS,
    ExcerptView,
)
from leanchat.ui.transcript.widgets.query_table import QueryTableView
from leanchat.ui.transcript.widgets.viewer_dialogs import show_text_dialog
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.containers import STRETCH, HBox
from leanchat.ui.widgets.labels import ElidedLabel, Label
from leanchat.ui.widgets.painting import create_antialiased_painter
from leanchat.ui.widgets.tasks import LatestTask, spawn_task

MAX_ARGUMENTS_HEIGHT = 96
MIN_SIDE_BY_SIDE_WIDTH = 520
CAPTION_HEIGHT = 22
MAX_TITLE_ARGUMENT_CHARACTERS = 30
SEARCH_SLICE_CHARACTERS = 100_000
MATCH_CONTEXT_CHARACTERS = 150


class _SearchMatch(NamedTuple):
    query: str = ""
    index_in_excerpt: int = 0
    excerpt_start: int = 0
    is_in_arguments: bool = False


class ToolDetailWidget(RowWidget[ToolDetailContent]):
    """Shows a call's arguments and result, any text that replaces the result, and its actions."""

    def __init__(self, model: TranscriptModel) -> None:
        super().__init__()
        self._model = model
        self._result_message: Message | None = None
        """A preview of the result, until `_load_task` has loaded it in full."""
        self._match = _SearchMatch()
        self._match_task = LatestTask(self)
        self._load_task = LatestTask(self)
        self._undo_check_task = LatestTask(self)
        self._separators: list[QRectF] = []
        self.arguments_view = ExcerptView(self.tr("Arguments"), self)
        self.result_view = ExcerptView(self.tr("Result"), self)
        self.table_view = QueryTableView(self)
        self.replacement_view = ExcerptView(self.tr("What the model sees"), self)
        self.captions = [ElidedLabel(role="meta", parent=self) for _ in range(2)]
        self.image_grid = AttachmentGrid(model, self)
        self.note_label = Label(role="meta", wrap=True)
        self.undo_button = Button(self.tr("Undo"), "link", on_click=self._undo_file_change)
        self.pin_button = Button("", "link", on_click=self._toggle_pin)
        self.clear_button = Button(self.tr("Clear now"), "link", on_click=self._clear_result)
        self.open_button = Button(
            self.tr("Open"), "link", on_click=lambda: spawn_task(self._open_dialog(), self)
        )
        self._footer = QWidget(self)
        self._footer_layout = HBox(
            self.note_label,
            HBox(STRETCH, self.undo_button, self.pin_button, self.clear_button, self.open_button),
            margins=(EXCERPT_PADDING, 6),
            expanding=self.note_label,
            parent=self._footer,
        )

    @property
    def _is_nested(self) -> bool:
        """Whether a script made this call. `TurnBuilder` numbers those in `block_index`."""
        return self.row.key.block_index > 0

    def bind_content(self, is_new_row: bool) -> None:
        step = self.content.step
        message = step.result
        if not message or _get_result_key(message) != _get_result_key(self._result_message):
            self._result_message = message
            self._load_task.cancel_task()
            if message and _is_preview(message):
                self._load_task.start_task(self._load_full_result(message))
        if is_new_row:
            self._match = _SearchMatch()
            self._match_task.cancel_task()
            self.undo_button.hide()
        self.arguments_view.show_text(format_arguments(step.call, MAX_EXCERPT_CHARACTERS))
        self._show_result()
        self._show_replacement()
        self.image_grid.show_attachments(message)
        self.note_label.setText(self._format_note())
        can_edit_context = bool(message) and self.content.is_context_managed
        is_in_requests = step.message_edit is None or step.message_edit.kind == "shortened"
        pin_text = self.tr("Stop keeping") if step.is_pinned else self.tr("Keep in context")
        self.pin_button.setText(pin_text)
        self.pin_button.setVisible(can_edit_context)
        self.clear_button.setVisible(can_edit_context and is_in_requests)
        self._undo_check_task.cancel_task()
        if message and has_file_change(message.result) and not self._is_nested:
            self._undo_check_task.start_task(self._update_undo_button(message))

    def show_match(self, query: str, match_index: int, is_in_result: bool) -> None:
        """Scroll to one occurrence of `query`, moving the excerpt of a long result if necessary."""
        self._match_task.cancel_task()
        if is_in_result:
            self._match = _SearchMatch()
            self._match_task.start_task(self._locate_match(query, match_index))
        else:
            self._match = _SearchMatch(query, match_index, is_in_arguments=True)
        self.rebind_requested.emit()

    def _show_result(self) -> None:
        match, message = self._match, self._result_message
        text = message.result.text if message else self.content.output[-MAX_EXCERPT_CHARACTERS:]
        has_match_in_result = match.query and not match.is_in_arguments
        diff = _get_diff(message) if not has_match_in_result else ""
        shows_text = has_match_in_result or self.content.step.message_edit
        shown = parse_shown_rows(message.result) if message and not shows_text else None
        self.table_view.setVisible(shown is not None)
        if shown:
            self.table_view.show_rows(shown)
            text = "\n".join(note[1:-1] for note in shown.notes)
        self.result_view.show_text(diff or text, is_diff=bool(diff), start=match.excerpt_start)
        self.result_view.setVisible(bool(diff or text))
        # A diff makes the arguments redundant, unless they contain the search match.
        is_redundant = diff and not match.is_in_arguments
        self.arguments_view.setVisible(
            not is_redundant and _needs_arguments(self.content.step.call)
        )

    def _show_replacement(self) -> None:
        step = self.content.step
        message_edit = step.message_edit
        self.replacement_view.show_text(
            format_replacement_text(message_edit) if message_edit else ""
        )
        self.replacement_view.setVisible(message_edit is not None)
        titles = (self.tr("Original"), self.tr("What the model sees"))
        token_counts = (step.tokens + step.replacement_tokens, step.replacement_tokens)
        for caption, title, tokens in zip(self.captions, titles, token_counts, strict=True):
            caption.setText(join_fields(title, format_tokens(tokens) if tokens else ""))
            caption.setVisible(message_edit is not None)

    def _format_note(self) -> str:
        step = self.content.step
        if step.is_undone:
            return self.tr("You undid this: the file went back to how it was before this step.")
        if step.message_edit:
            return format_edit_explanation(step.message_edit)
        if step.is_pinned:
            return self.tr("Kept in context: this is never cleared.")
        allowed_by = step.result.result.allowed_by if step.result else None
        approval_note = {
            "once": self.tr("You allowed this once."),
            "chat": self.tr("You allowed this for this chat."),
            "always": self.tr("You always allow this."),
            "auto": self.tr("Allowed by Auto mode."),
            "flag": self.tr("Allowed by --yes."),
        }.get(allowed_by or "", "")
        if self._is_nested and step.result:
            script_note = self.tr("Only the script received this result.")
            return f"{approval_note} {script_note}".strip()
        return approval_note

    def update_layout(self, width: int) -> int:
        px = get_theme().scale_px
        y, padding = 0, px(EXCERPT_PADDING)
        self._separators = []
        if not self.arguments_view.isHidden():
            y = self.arguments_view.resize_to_content(width, MAX_ARGUMENTS_HEIGHT)
            self._separators.append(QRectF(0, y, width, 1))
        if not self.table_view.isHidden():
            self.table_view.move(0, y)
            y += self.table_view.resize_to_content(width)
            self._separators.append(QRectF(0, y, width, 1))
        if self.content.step.message_edit:
            y = self._layout_comparison(width, y)
        elif not self.result_view.isHidden():
            self.result_view.move(0, y)
            y += self.result_view.resize_to_content(width)
        if self._result_message is None:
            self.result_view.scroll_to_end()  # Follows the live output.
        query, match_index, _, is_in_arguments = self._match
        self.arguments_view.highlight_matches(query, match_index if is_in_arguments else None)
        self.result_view.highlight_matches(query, None if is_in_arguments else match_index)
        self.image_grid.move(padding, y + padding)
        if grid_height := self.image_grid.layout_tiles(width - 2 * padding):
            y += grid_height + 2 * padding
        stack_if_too_wide(self._footer_layout, width, px(100))
        footer_height = max(measure_layout_height(self._footer, width), px(32))
        self._footer.setGeometry(0, y, width, footer_height)
        return y + self._footer.height() + px(4)

    def _layout_comparison(self, width: int, top: int) -> int:
        """Lay out the result and its replacement, side by side if they fit. Return the bottom."""
        px = get_theme().scale_px

        def layout_pane(caption: QWidget, view: ExcerptView, x: int, y: int, width: int) -> int:
            padding = px(EXCERPT_PADDING)
            caption.setGeometry(x + padding, y + px(6), width - padding, px(CAPTION_HEIGHT - 4))
            view.move(x, y + px(CAPTION_HEIGHT))
            return view.y() + view.resize_to_content(width, 218 if is_side_by_side else 120)

        is_side_by_side = width >= px(MIN_SIDE_BY_SIDE_WIDTH)
        original = (self.captions[0], self.result_view)
        replacement = (self.captions[1], self.replacement_view)
        if is_side_by_side:
            split_x = width * 3 // 5
            bottom = max(
                layout_pane(*original, 0, top, split_x),
                layout_pane(*replacement, split_x, top, width - split_x),
            )
            self._separators.append(QRectF(split_x, top, 1, bottom - top))
            return bottom
        split_y = layout_pane(*original, 0, top, width)
        self._separators.append(QRectF(0, split_y, width, 1))
        return layout_pane(*replacement, 0, split_y, width)

    def paintEvent(self, event: QPaintEvent) -> None:
        px, colors = get_theme().scale_px, get_theme().colors
        outline = QPainterPath()
        rect = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5 - px(4))
        outline.addRoundedRect(rect, px(12), px(12))
        with create_antialiased_painter(self) as painter:
            painter.setClipRect(0, 0, self.width(), self._footer.y())
            painter.fillPath(outline, colors.sidebar)
            for separator in self._separators:
                painter.fillRect(separator, colors.hairline)
            painter.setClipping(False)
            painter.strokePath(outline, colors.hairline)

    async def _load_full_result(self, preview: Message) -> None:
        self._result_message = await self._model.load_full_message(preview)
        self.rebind_requested.emit()

    async def _locate_match(self, query: str, match_index: int) -> None:
        if self._result_message and _is_preview(self._result_message):
            self._load_task.cancel_task()
            await self._load_full_result(self._result_message)
        text = self._result_message.result.text if self._result_message else ""
        start, index_in_excerpt = await asyncio.to_thread(_find_excerpt, text, query, match_index)
        self._match = _SearchMatch(query, index_in_excerpt, start)
        self.rebind_requested.emit()

    async def _update_undo_button(self, message: Message) -> None:
        self.undo_button.setVisible(
            await self._model.engine.tools.checkpoints.can_undo(message.result)
        )
        self.relayout_requested.emit()

    def _undo_file_change(self) -> None:
        if message := self.content.step.result:
            self._model.row_about_to_resize.emit()
            spawn_task(self._model.engine.tools.checkpoints.undo_change(message.result), self)

    def _toggle_pin(self) -> None:
        model, step = self._model, self.content.step
        if step.result:
            model.row_about_to_resize.emit()
            position, is_pinned = step.result.position, not step.is_pinned
            spawn_task(model.engine.context.pin_message(model.chat_id, position, is_pinned), model)

    def _clear_result(self) -> None:
        model, message = self._model, self.content.step.result
        if message:
            model.row_about_to_resize.emit()
            spawn_task(model.engine.context.clear_result(model.chat_id, message.position), model)

    async def _open_dialog(self) -> None:
        step = self.content.step
        message = await self._model.load_full_message(step.result) if step.result else None
        diff, diff_name = _get_diff(message), self.tr("Changes")
        note = format_edit_explanation(step.message_edit) if step.message_edit else ""
        texts = {}
        # The stored diff of a large write is truncated; the arguments hold the remainder.
        is_diff_truncated = diff.endswith("\n…")
        hides_arguments = self.arguments_view.isVisible() and self.arguments_view.has_hidden_text()
        if not message or is_diff_truncated or hides_arguments:
            texts[self.tr("Arguments")] = format_arguments(step.call)
        if message and diff:
            texts[diff_name] = diff
            note = f"{message.result.text} {note}".strip()
        elif message:
            name = self.tr("Original") if step.message_edit else self.tr("Result")
            texts[name] = message.result.text
        if step.message_edit:
            texts[self.tr("What the model sees")] = format_replacement_text(step.message_edit)
        result = message.result if message else None
        description = self._model.engine.tools.describe_call(step.call, result)
        title = f"{translate_text(description.action_label)} {description.subject}"
        await show_text_dialog(self, title, texts, note, diff_name=diff_name)


def format_arguments(call: ToolCall, max_characters: int | None = None) -> str:
    """Return one "name: value" per argument. Strings are unescaped, and cut to `max_characters`."""
    if call.broken_arguments is not None:
        return call.broken_arguments
    lines = []
    for name, value in call.arguments.items():
        is_string = isinstance(value, str)
        text = value[:max_characters] if is_string else json.dumps(value, ensure_ascii=False)
        lines.append(f"{name}:\n{text}" if "\n" in text else f"{name}: {text}")
    return "\n".join(lines)


def _get_result_key(message: Message | None) -> tuple[int, str] | None:
    """The nested results of a script share the ID of its message."""
    return (message.id, message.result.call_id) if message else None


def _is_preview(message: Message) -> bool:
    return message.result.whole_tokens is not None


def _get_diff(message: Message | None) -> str:
    change = parse_details(message.result, FileChangeRecord) if message else None
    return change.diff if change else ""


def _needs_arguments(call: ToolCall) -> bool:
    """Return whether the arguments hold more than the step's title shows."""
    match list(call.arguments.values()):
        case []:
            return call.broken_arguments is not None
        case [str(value)]:
            return not (0 < len(value) <= MAX_TITLE_ARGUMENT_CHARACTERS and value.isprintable())
    return True


def _find_excerpt(text: str, query: str, match_index: int) -> tuple[int, int]:
    """Return the start of an excerpt that shows the match, and the match's index in the excerpt."""
    pattern = re.compile(re.escape(query), re.IGNORECASE)
    # Searched in slices, because one long regex call would hold the GIL and block the UI thread.
    for slice_start in range(0, len(text), SEARCH_SLICE_CHARACTERS):
        slice_end = slice_start + SEARCH_SLICE_CHARACTERS + len(query) - 1
        offsets = [match.start() for match in pattern.finditer(text, slice_start, slice_end)]
        if match_index < len(offsets):
            offset, start = offsets[match_index], 0
            if offset >= MAX_EXCERPT_CHARACTERS // 2:
                start = offset - MATCH_CONTEXT_CHARACTERS
                if (line_end := text.find("\n", start, offset)) >= 0:
                    start = line_end + 1
            return start, len(pattern.findall(text, start, offset))
        match_index -= len(offsets)
    return 0, 0
