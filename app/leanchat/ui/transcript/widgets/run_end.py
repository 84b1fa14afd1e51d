"""The card below a chat that ends in an error or an incomplete reply."""

from leanchat.ui.base.language import translate_text
from leanchat.ui.base.theme import get_theme
from leanchat.ui.shared.formatting import format_remedy, format_stop_reason
from leanchat.ui.transcript.models.rows import RunEndContent
from leanchat.ui.transcript.models.transcript_model import TranscriptModel
from leanchat.ui.transcript.rendering.layout import format_label_text, stack_if_too_wide
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget
from leanchat.ui.transcript.widgets.copy_and_save import CopyButton
from leanchat.ui.transcript.widgets.excerpt_view import ExcerptView
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.containers import STRETCH, Card, HBox, VBox, set_role
from leanchat.ui.widgets.labels import IconLabel, Label

CARD_MARGIN = 12
MAX_MESSAGE_CHARACTERS = 1000


class RunEndWidget(RowWidget[RunEndContent]):
    """Shows the reason or the error, with buttons to resume the chat and to apply the remedy."""

    def __init__(self, model: TranscriptModel) -> None:
        super().__init__()
        self._model = model
        self._icon_label = IconLabel("info")
        self.message_label = Label(wrap=True, selectable=True)
        self.remedy_button = Button("", "primary", on_click=self._choose_remedy)
        self.resume_button = Button(on_click=self._resume_chat)
        self.inline_resume_button = Button(self.tr("Continue"), on_click=self._resume_chat)
        self.copy_button = CopyButton(
            self.tr("Copy the unsaved reply"), lambda: self.content.unstored_reply_text
        )
        self.details_button = Button(
            self.tr("Details"), "quiet", on_click=self.rebind_requested.emit
        )
        self.details_button.setCheckable(True)
        self._details_frame = Card("inset")
        self.details_view = ExcerptView(self.tr("Details"), self._details_frame)
        self._card = Card()
        header_items = (self._icon_label, self.message_label, self.inline_resume_button)
        header = HBox(*header_items, expanding=self.message_label)
        buttons = (self.remedy_button, self.resume_button, self.details_button, self.copy_button)
        self._button_row = HBox(*buttons, STRETCH, spacing=6)
        card_items = (header, self._button_row, self._details_frame)
        VBox(*card_items, margins=(CARD_MARGIN, 10), parent=self._card)
        VBox(self._card, parent=self)

    def bind_content(self, is_new_row: bool) -> None:
        content, error = self.content, self.content.error
        set_role(self._card, "error-card" if error else "card")
        if error:
            self._icon_label.set_icon("error", "error")
            message, remedy_text = translate_text(error.message), format_remedy(error.remedy)
        else:
            self._icon_label.set_icon("info", "secondary")
            message, remedy_text = format_stop_reason(content.reason), ""
        self.message_label.setText(format_label_text(message, MAX_MESSAGE_CHARACTERS))
        self.remedy_button.setText(remedy_text)
        self.remedy_button.setVisible(bool(remedy_text) and not self._model.is_read_only)
        is_unanswered = content.reason == "unanswered"
        self.resume_button.setText(self.tr("Try again") if is_unanswered else self.tr("Continue"))
        set_role(self.resume_button, "" if remedy_text else "primary")
        can_continue = content.can_continue and not self._model.is_read_only
        self.resume_button.setVisible(can_continue and bool(error))
        self.inline_resume_button.setVisible(can_continue and not error)
        self.copy_button.setVisible(bool(content.unstored_reply_text))
        self.details_button.setVisible(bool(error and error.details))
        self.details_view.show_text(translate_text(error.details) if error else "")
        if is_new_row or self.details_button.isHidden():
            self.details_button.setChecked(False)
        self._details_frame.setVisible(self.details_button.isChecked())

    def update_layout(self, width: int) -> int:
        inner_width = width - 2 * get_theme().scale_px(CARD_MARGIN) - 2
        self._details_frame.setFixedHeight(self.details_view.resize_to_content(inner_width))
        stack_if_too_wide(self._button_row, inner_width)
        return super().update_layout(width)

    def _resume_chat(self) -> None:
        self._model.engine.runs.resume_chat(self._model.chat_id)

    def _choose_remedy(self) -> None:
        if error := self.content.error:
            self._model.remedy_chosen.emit(error.remedy)
