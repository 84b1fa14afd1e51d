"""One scrolling diff of many files, which is laid out only as far as the user has scrolled."""

import asyncio
import itertools
import re
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextFrameFormat,
    QTextOption,
)
from PySide6.QtWidgets import QTextEdit

from leanchat.tools.checkpoints.changes import ChangedFile, FileDiff
from leanchat.ui.base.language import translate_text
from leanchat.ui.base.theme import FontRole, get_theme, subscribe_to_theme
from leanchat.ui.shared.formatting import join_fields
from leanchat.ui.transcript.widgets.changes.formatting import (
    format_change_kind,
    format_file_name,
    format_file_state,
)
from leanchat.ui.widgets.painting import create_antialiased_painter, fill_rounded_rect
from leanchat.ui.widgets.tasks import LatestTask

BATCH_FILE_COUNT = 10
BATCH_CHARACTERS = 4000
"""The text that is laid out before the event loop runs again."""
MAX_LINE_CHARACTERS = 2000
PRELOADED_PAGE_COUNT = 3
GUTTER_WIDTH = 48
HEADER_PADDING = 8
HEADER_SUFFIX_WIDTH = 190
ACTION_WIDTH = 72

LineKind = Literal["header", "note", "@", "+", "-", " "]

_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_TINTS = {"+": "success", "-": "error"}
_FONTS: dict[LineKind, FontRole] = {"header": "strong", "note": "control"}


class DiffLine(NamedTuple):
    """One block of the document."""

    file_index: int
    kind: LineKind
    text: str
    number: int = 0
    """The line number in the old file for a removed line, else in the new one."""


class CombinedDiffView(QTextEdit):
    """Shows the diffs of `files`, from the file that the user last jumped to."""

    file_scrolled = Signal(int)
    """Emitted with the index of the file at the top."""
    restore_requested = Signal(int)

    def __init__(
        self, load_diffs: Callable[[Sequence[ChangedFile]], Awaitable[Sequence[FileDiff]]]
    ) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self._load_diffs = load_diffs
        self._files: Sequence[ChangedFile] = ()
        self._lines: list[DiffLine] = []
        self._pending_files: deque[Iterator[DiffLine]] = deque()
        self._next_file_index = 0
        self._load_task = LatestTask(self)
        self._is_loading = False
        self.setProperty("role", "bare")
        self.setViewportMargins(0, 0, 4, 0)
        self.setAccessibleName(self.tr("Changes"))
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.verticalScrollBar().valueChanged.connect(self._handle_scroll)
        self.verticalScrollBar().rangeChanged.connect(self._load_more)
        subscribe_to_theme(self._apply_theme)

    def set_files(self, files: Sequence[ChangedFile]) -> None:
        """Replace the files. If only their undo state differs, the text stays as it is."""
        old_files, self._files = self._files, files
        if [file.path for file in old_files] != [file.path for file in files]:
            self._restart_at(0)
        self.viewport().update()

    def show_file(self, file_index: int) -> None:
        """Scroll to the file. If it is not laid out, the text starts anew near it."""
        line_index = next(
            (index for index, line in enumerate(self._lines) if line.file_index == file_index), None
        )
        if line_index is not None:
            self.verticalScrollBar().setValue(self._get_line_rect(line_index).top() + self._offset)
        elif file_index < BATCH_FILE_COUNT:
            self._restart_at(0, target_index=file_index)
        else:
            self._restart_at(file_index)

    @property
    def _offset(self) -> int:
        return self.verticalScrollBar().value()

    def _apply_theme(self) -> None:
        self.setFont(get_theme().get_font("code"))
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self._restart_at(self._lines[0].file_index if self._lines else 0)

    def _restart_at(self, file_index: int, target_index: int | None = None) -> None:
        self._is_loading = True
        self._lines = []
        self._pending_files.clear()
        self._next_file_index = file_index
        self.clear()
        frame_format = QTextFrameFormat()
        frame_format.setTopMargin(get_theme().scale_px(HEADER_PADDING))
        frame_format.setBottomMargin(get_theme().scale_px(HEADER_PADDING))
        self.document().rootFrame().setFrameFormat(frame_format)
        self._load_task.start_task(self._append_lines(target_index))

    def _handle_scroll(self) -> None:
        if self._lines:
            self.file_scrolled.emit(self._lines[self._get_line_index(0)].file_index)
            self._load_more()

    def _load_more(self) -> None:
        if not self._is_loading and self._needs_lines():
            self._is_loading = True
            self._load_task.start_task(self._append_lines(None))

    def _needs_lines(self) -> bool:
        has_more = bool(self._pending_files) or self._next_file_index < len(self._files)
        preloaded_height = PRELOADED_PAGE_COUNT * max(self.height(), 300)
        return has_more and self.verticalScrollBar().maximum() - self._offset < preloaded_height

    async def _append_lines(self, target_index: int | None) -> None:
        """Fill the next pages. Then jump to `target_index`, or restart there if it is further."""
        while self._needs_lines():
            if not self._pending_files:
                start = self._next_file_index
                diffs = await self._load_diffs(self._files[start : start + BATCH_FILE_COUNT])
                self._next_file_index += len(diffs)
                self._pending_files += map(self._iterate_lines, itertools.count(start), diffs)
            self._append_batch()
            await asyncio.sleep(0)
        self._is_loading = False
        if target_index and self._lines and self._lines[-1].file_index < target_index:
            self._restart_at(target_index)
        elif target_index:
            self.show_file(target_index)

    def _iterate_lines(self, file_index: int, diff: FileDiff) -> Iterator[DiffLine]:
        yield DiffLine(file_index, "header", format_file_name(self._files[file_index]))
        for note in diff.notes:
            yield DiffLine(file_index, "note", translate_text(note))
        old_number = new_number = 0
        for index, line in enumerate(diff.lines):
            text = line[:MAX_LINE_CHARACTERS] + "…" * (len(line) > MAX_LINE_CHARACTERS)
            if hunk := _HUNK_HEADER.match(line):
                old_number, new_number = int(hunk[1]), int(hunk[2])
                if index:
                    yield DiffLine(file_index, "@", "⋯")
            elif line.startswith("\\"):
                yield DiffLine(file_index, "@", text)
            else:
                kind: LineKind = "+" if line[:1] == "+" else "-" if line[:1] == "-" else " "
                yield DiffLine(file_index, kind, text, old_number if kind == "-" else new_number)
                old_number += kind != "+"
                new_number += kind != "-"

    def _append_batch(self) -> None:
        is_first_batch = not self._lines
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        character_count = 0
        while self._pending_files and character_count < BATCH_CHARACTERS:
            line = next(self._pending_files[0], None)
            if line is None:
                self._pending_files.popleft()
                continue
            block_format, char_format = _create_formats(line.kind)
            if self._lines:
                cursor.insertBlock(block_format)
            else:
                cursor.setBlockFormat(block_format)
            cursor.insertText(line.text, char_format)
            self._lines.append(line)
            character_count += len(line.text) + 20
        cursor.endEditBlock()
        if is_first_batch:  # The insertion has pushed the user's cursor to the end.
            self.moveCursor(QTextCursor.MoveOperation.Start)

    def _get_line_index(self, y: int) -> int:
        return self.cursorForPosition(QPoint(0, y)).blockNumber()

    def _get_line_rect(self, line_index: int) -> QRect:
        """Return the line's area in the viewport, including the gutter and a header's padding."""
        document = self.document()
        rect = document.documentLayout().blockBoundingRect(document.findBlockByNumber(line_index))
        padding = get_theme().scale_px(HEADER_PADDING) * (self._lines[line_index].kind == "header")
        top, bottom = round(rect.top()) - padding, round(rect.bottom()) + padding
        return QRect(0, top - self._offset, self.viewport().width(), bottom - top)

    def _find_action(self, point: QPoint) -> int | None:
        """Return the index of the file whose Undo or Redo link is at `point`."""
        is_in_column = point.x() > self.viewport().width() - get_theme().scale_px(ACTION_WIDTH)
        nearest_index = self._get_line_index(point.y())
        for index in range(max(nearest_index - 1, 0), min(nearest_index + 2, len(self._lines))):
            line = self._lines[index]
            if (
                is_in_column
                and line.kind == "header"
                and self._get_line_rect(index).contains(point)
            ):
                return line.file_index
        return None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        is_on_action = self._find_action(event.position().toPoint()) is not None
        shapes = Qt.CursorShape
        self.viewport().setCursor(shapes.PointingHandCursor if is_on_action else shapes.IBeamCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        file_index = self._find_action(event.position().toPoint())
        if file_index is not None and event.button() == Qt.MouseButton.LeftButton:
            self.restore_requested.emit(file_index)
        else:
            super().mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        first_index = max(self._get_line_index(0) - 1, 0)
        end_index = min(self._get_line_index(self.viewport().height()) + 2, len(self._lines))
        with create_antialiased_painter(self.viewport()) as painter:
            for index in range(first_index, end_index):
                line, rect = self._lines[index], self._get_line_rect(index)
                if line.kind == "header":
                    self._paint_header(painter, rect, self._files[line.file_index])
                elif line.number:
                    _paint_gutter(painter, rect, line)
        super().paintEvent(event)

    def _paint_header(self, painter: QPainter, rect: QRect, file: ChangedFile) -> None:
        theme = get_theme()
        fill_rounded_rect(painter, rect, theme.scale_px(8), theme.colors.bubble)
        alignment = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.setFont(theme.get_font("control"))
        painter.setPen(theme.colors.accent)
        action = self.tr("Undo") if file.can_undo else self.tr("Redo")
        painter.drawText(rect.adjusted(0, 0, -theme.scale_px(12), 0), alignment, action)
        painter.setPen(theme.colors.secondary)
        state = join_fields(format_change_kind(file), format_file_state(file))
        painter.drawText(rect.adjusted(0, 0, -theme.scale_px(ACTION_WIDTH), 0), alignment, state)


def _create_formats(kind: LineKind) -> tuple[QTextBlockFormat, QTextCharFormat]:
    theme, block_format, char_format = get_theme(), QTextBlockFormat(), QTextCharFormat()
    px = theme.scale_px
    char_format.setFont(theme.get_font(_FONTS.get(kind, "code")))
    char_format.setForeground(theme.get_color("secondary" if kind in ("note", "@") else "text"))
    block_format.setLeftMargin(px(12 if kind in _FONTS else GUTTER_WIDTH + 8))
    if kind == "header":
        block_format.setTopMargin(px(HEADER_PADDING + 16))
        block_format.setBottomMargin(px(HEADER_PADDING + 6))
        block_format.setRightMargin(px(HEADER_SUFFIX_WIDTH))
    return block_format, char_format


def _paint_gutter(painter: QPainter, rect: QRect, line: DiffLine) -> None:
    theme = get_theme()
    color = theme.get_color(_TINTS.get(line.kind, "disabled"))
    if line.kind in _TINTS:
        tint = QColor(color)
        tint.setAlphaF(0.12)
        painter.fillRect(rect, tint)
    painter.setFont(theme.get_font("code"))
    painter.setPen(color)
    gutter = QRect(0, rect.top(), theme.scale_px(GUTTER_WIDTH - 4), rect.height())
    painter.drawText(gutter, Qt.AlignmentFlag.AlignRight, str(line.number))
