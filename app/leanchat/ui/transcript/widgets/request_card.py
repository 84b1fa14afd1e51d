"""What the cards of all input requests share."""

from typing import TypeVar

from PySide6.QtCore import QCoreApplication
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent

from leanchat.core.approval import ApprovalDecision
from leanchat.core.invisible_characters import is_invisible, replace_characters
from leanchat.ui.base.language import translate_text
from leanchat.ui.shared.formatting import join_fields
from leanchat.ui.transcript.models.rows import InputRequestContent
from leanchat.ui.transcript.models.transcript_model import TranscriptModel
from leanchat.ui.transcript.rendering.layout import format_label_text
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.containers import Card, HBox, VBox
from leanchat.ui.widgets.labels import ElidedLabel, Label

CARD_MARGIN = 12
MAX_LABEL_CHARACTERS = 500

ContentT = TypeVar("ContentT", bound=InputRequestContent)


class RequestCard(RowWidget[ContentT]):
    """Never takes the focus by itself, so that typing elsewhere cannot answer it.

    A subclass lays out `header` and `message_offer`, which offers a queued message as the response.
    """

    def __init__(self, model: TranscriptModel) -> None:
        super().__init__()
        self._model = model
        self.title_label = Label(role="strong", wrap=True)
        self.reason_label = Label(role="secondary", wrap=True)
        """Says who asks, and why."""
        self.header = VBox(self.title_label, self.reason_label, spacing=2)
        self.message_offer = Card("inset")
        self._offer_label = ElidedLabel(role="secondary")
        self.offer_button = Button("", "link", on_click=self._accept_offer)
        HBox(
            self._offer_label,
            self.offer_button,
            margins=(10, 4, 8, 4),
            expanding=self._offer_label,
            parent=self.message_offer,
        )

    def create_message_decision(self, text: str) -> ApprovalDecision:
        """Return the response that the queued message `text` stands for."""
        raise NotImplementedError

    def bind_header(self, is_new_row: bool, *, accepts_message: bool) -> None:
        prompt, message = self.content.request.prompt, self.content.queued_message
        server_text = QCoreApplication.translate("RequestCard", "From the server “{name}”")
        task_text = QCoreApplication.translate("RequestCard", "For the task “{title}”")
        reason = join_fields(
            prompt.server and server_text.format(name=prompt.server),
            prompt.task and task_text.format(title=prompt.task),
            translate_text(prompt.reason),
        )
        set_label_text(self.title_label, translate_text(prompt.title))
        set_label_text(self.reason_label, reason)
        self._offer_label.setText(f"“{message.text.strip()}”" if message else "")
        self.message_offer.setVisible(accepts_message and message is not None)
        if is_new_row:
            announcement = QAccessibleAnnouncementEvent(self, self.title_label.text())
            QAccessible.updateAccessibility(announcement)

    def send_decision(self, decision: ApprovalDecision) -> None:
        model, had_focus = self._model, RowWidget.is_in_use(self)
        model.engine.runs.resolve_input(model.chat_id, self.content.request.id, decision)
        if had_focus:
            model.focus_released.emit()

    def _accept_offer(self) -> None:
        if message := self.content.queued_message:
            decision = self.create_message_decision(message.text.strip())
            self._model.engine.runs.resolve_input_with_message(
                self._model.chat_id, self.content.request.id, decision, message
            )
            self._model.focus_released.emit()


def set_label_text(label: Label, text: str, max_characters: int = MAX_LABEL_CHARACTERS) -> None:
    label.setText(format_label_text(escape_invisible_characters(text), max_characters))
    label.setVisible(bool(text))


def escape_invisible_characters(text: str, allows_crlf: bool = False) -> str:
    """Replace each character that could hide or reorder part of `text` with its code point."""
    if allows_crlf:
        text = text.replace("\r\n", "\n")
    return replace_characters(text, is_invisible, lambda character: f"⟨U+{ord(character):04X}⟩")
