"""The bar that replaces the composer in a child chat."""

from PySide6.QtCore import Signal

from leanchat.engine.engine import Engine
from leanchat.ui.shared.current_chat import CurrentChat
from leanchat.ui.widgets.buttons import Button, IconButton
from leanchat.ui.widgets.containers import Card, HBox
from leanchat.ui.widgets.labels import ElidedLabel


class ChildChatBar(Card):
    """Leads back to the parent, and stops the task while it runs."""

    back_requested = Signal()

    def __init__(self, engine: Engine, current: CurrentChat) -> None:
        super().__init__("composer")
        self._current = current
        self.back_button = Button(
            self.tr("Back"), icon="arrow-left", on_click=self.back_requested.emit
        )
        label = ElidedLabel(self.tr("A delegated task takes no messages."), "secondary")
        self.stop_button = IconButton(
            "stop",
            self.tr("Stop this task"),
            role="primary",
            on_click=lambda: engine.runs.stop_run(current.chat.id),
        )
        HBox(
            self.back_button,
            label,
            self.stop_button,
            spacing=12,
            margins=10,
            expanding=label,
            parent=self,
        )
        self.setFocusProxy(self.back_button)
        current.run_state_changed.connect(self._update_stop_button)
        self._update_stop_button()

    def _update_stop_button(self) -> None:
        self.stop_button.setVisible(self._current.run_state is not None)
