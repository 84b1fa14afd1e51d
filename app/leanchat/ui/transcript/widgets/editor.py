"""The inline message editor."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QInputMethodEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from leanchat.core.messages import Message
from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.models.rows import EditorContent
from leanchat.ui.transcript.models.transcript_model import TranscriptModel, UnsavedEdit
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget
from leanchat.ui.widgets.buttons import ENTER_KEYS, Button
from leanchat.ui.widgets.containers import Card, HBox, VBox
from leanchat.ui.widgets.dialogs import discard_after_confirmation
from leanchat.ui.widgets.labels import ElidedLabel
from leanchat.ui.widgets.tasks import spawn_task

MIN_LINE_COUNT = 2
MAX_LINE_COUNT = 12


def request_edit(model: TranscriptModel, message_id: int | None, parent: QWidget) -> None:
    """Open the editor on `message_id`, or close it for None. Asks before discarding text."""

    def switch_editor() -> None:
        model.set_editing_message(message_id)
        if message_id is None:
            model.focus_released.emit()

    if message_id != model.view_state.editing_message_id:
        has_typed_text = model.chat_id in model.unsaved_edits
        discard_after_confirmation(parent, switch_editor, has_typed_text=has_typed_text)


class EditorWidget(RowWidget[EditorContent]):
    """Edits a message. Saving starts a new branch, and keeps the original on the old one."""

    def __init__(self, model: TranscriptModel) -> None:
        super().__init__()
        self._model = model
        self._is_composing = False
        self._original_text: str | None = None
        self.text_edit = QPlainTextEdit(tabChangesFocus=True)
        self.text_edit.setProperty("role", "bare")
        self.text_edit.setAccessibleName(self.tr("Edit the message"))
        self.text_edit.installEventFilter(self)
        self.text_edit.document().documentLayout().documentSizeChanged.connect(self._check_height)
        self.text_edit.textChanged.connect(self._update_unsaved_edit)
        self.save_button = Button("", "primary", on_click=self._save_edit)
        self.cancel_button = Button(self.tr("Cancel"), on_click=self._cancel_edit)
        hint = ElidedLabel(self.tr("The old version stays, on a branch of its own."), "meta")
        card = Card("composer")
        buttons = (self.cancel_button, self.save_button)
        button_row = HBox(hint, *buttons, spacing=6, margins=(4, 0, 0, 0), expanding=hint)
        VBox(self.text_edit, button_row, margins=10, parent=card)
        VBox(card, parent=self)
        self.setFocusProxy(self.text_edit)

    def bind_content(self, is_new_row: bool) -> None:
        message = self.content.message
        self.text_edit.setFont(get_theme().get_font("message"))
        self.save_button.setText(self.tr("Send") if message.role == "user" else self.tr("Save"))
        if is_new_row:
            unsaved_edit = self._model.unsaved_edits.get(self._model.chat_id)
            self._original_text = None
            self.text_edit.setPlainText(message.text)
            # Read back, because the widget normalizes line endings and no-break spaces.
            self._original_text = self.text_edit.toPlainText()
            if unsaved_edit:
                self.text_edit.setPlainText(unsaved_edit.text)
            self.text_edit.moveCursor(QTextCursor.MoveOperation.End)

    def update_layout(self, width: int) -> int:
        self.text_edit.setFixedHeight(self._compute_text_height())
        return super().update_layout(width)

    def is_in_use(self) -> bool:
        return True

    def _update_unsaved_edit(self) -> None:
        model, text = self._model, self.text_edit.toPlainText()
        if text == self._original_text:
            model.unsaved_edits.pop(model.chat_id, None)
        elif self._original_text is not None:
            model.unsaved_edits[model.chat_id] = UnsavedEdit(self.content.message.id, text)

    def _compute_text_height(self) -> int:
        line_count = min(max(self.text_edit.document().lineCount(), MIN_LINE_COUNT), MAX_LINE_COUNT)
        return line_count * self.text_edit.fontMetrics().lineSpacing() + 12

    def _check_height(self) -> None:
        if self.text_edit.height() != self._compute_text_height():
            QTimer.singleShot(0, self, self.relayout_requested.emit)

    def _save_edit(self) -> None:
        QGuiApplication.inputMethod().commit()
        if (text := self.text_edit.toPlainText()).strip():
            spawn_task(
                _save_edit(self._model, self.content.message, text, self.window()), self._model
            )

    def _cancel_edit(self) -> None:
        QGuiApplication.inputMethod().commit()
        request_edit(self._model, None, self.window())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QInputMethodEvent):
            self._is_composing = bool(event.preeditString())
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            has_shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            if event.key() == Qt.Key.Key_Escape:
                self._cancel_edit()
            elif event.key() not in ENTER_KEYS or has_shift:
                return False
            elif self._is_composing:
                QGuiApplication.inputMethod().commit()
            else:
                self._save_edit()
            return True
        return False


async def _save_edit(model: TranscriptModel, message: Message, text: str, window: QWidget) -> None:
    from leanchat.ui.transcript.widgets.changes.undo_prompt import offer_undo

    # A second Enter, or another chat, may have closed the editor in the meantime.
    if (
        await offer_undo(model, message, window)
        and model.view_state.editing_message_id == message.id
    ):
        await model.save_edit(message, text)
