"""The model's checklist, shown above the composer."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from leanchat.core.checklist import Checklist, ChecklistStep, StepStatus
from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.models.rows import STEP_HEIGHT
from leanchat.ui.transcript.rendering.layout import format_label_text, measure_layout_height
from leanchat.ui.transcript.widgets.step_line import StepAppearance, StepIcon, StepLine
from leanchat.ui.widgets.containers import Card, HBox, VBox, VerticalScrollArea
from leanchat.ui.widgets.labels import MAX_LINE_CHARACTERS, IconLabel, Label

MIN_EXPANDED_WINDOW_HEIGHT = 640
"""In a shorter window the list starts collapsed."""
MAX_LIST_HEIGHT_RATIO = 0.22

_STATUS_ICONS: dict[StepStatus, StepIcon] = {
    "pending": StepIcon("circle"),
    "in_progress": StepIcon("arrow-right", "accent"),
    "done": StepIcon("check", "success"),
}


class ChecklistPanel(Card):
    """A line with the progress and the current step, which expands to all steps."""

    def __init__(self) -> None:
        super().__init__("card")
        self._checklist = Checklist(())
        self._expanded_by_user: bool | None = None
        self.header = StepLine(self)
        self.header.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.header.clicked.connect(self._set_expanded)
        self._steps_widget = QWidget()
        self._step_column = VBox(spacing=4, margins=(0, 2, 0, 6), parent=self._steps_widget)
        self._step_labels: list[Label] = []
        self.step_list = VerticalScrollArea(self._steps_widget)
        self.step_list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.step_list.setAccessibleName(self.tr("Plan"))
        VBox(self.header, self.step_list, spacing=0, margins=(14, 2), parent=self)

    def show_checklist(self, checklist: Checklist | None) -> None:
        """Show `checklist`, or hide the panel if it is None or empty."""
        checklist = checklist or Checklist(())
        if checklist != self._checklist:
            self._checklist = checklist
            self._step_column.clear_items()
            self._step_labels = list(map(self._add_step, checklist.steps))
        if not checklist.steps:
            self._expanded_by_user = None
        self.setVisible(bool(checklist.steps))
        self.update_layout()

    def update_layout(self) -> None:
        """Fit the list to the window, and scroll to the current step."""
        px, window_height = get_theme().scale_px, self.window().height()
        steps, current_index = self._checklist.steps, self._find_current_index()
        is_expanded = self._expanded_by_user
        if is_expanded is None:
            is_tall = window_height >= px(MIN_EXPANDED_WINDOW_HEIGHT)
            is_expanded = is_tall and current_index is not None
        progress = self.tr("{done} of {count} done")
        appearance = StepAppearance(
            StepIcon("check", "success") if current_index is None else StepIcon("list"),
            self.tr("Plan"),
            "" if is_expanded or current_index is None else steps[current_index].text,
            trailing_text=progress.format(done=self._checklist.done_count, count=len(steps)),
        )
        self.header.set_appearance(appearance, is_expanded)
        self.header.setFixedHeight(px(STEP_HEIGHT))
        self.step_list.setVisible(is_expanded)
        width = self.header.width()
        content_height = measure_layout_height(self._steps_widget, width)
        max_height = round(window_height * MAX_LIST_HEIGHT_RATIO)
        self.step_list.setFixedHeight(min(content_height, max_height))
        QTimer.singleShot(0, self, self._scroll_to_current_step)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.update_layout()

    def _scroll_to_current_step(self) -> None:
        if (index := self._find_current_index()) is not None:
            self.step_list.ensureWidgetVisible(self._step_labels[index], 0, self.header.height())

    def _find_current_index(self) -> int | None:
        """Return the index of the first step in progress, or else of the first pending one."""
        statuses = [step.status for step in self._checklist.steps]
        unfinished: tuple[StepStatus, ...] = ("in_progress", "pending")
        return next((statuses.index(status) for status in unfinished if status in statuses), None)

    def _add_step(self, step: ChecklistStep) -> Label:
        role, status_text = {
            "pending": ("", self.tr("to do")),
            "in_progress": ("strong", self.tr("in progress")),
            "done": ("secondary", self.tr("done")),
        }[step.status]
        label = Label(format_label_text(step.text, MAX_LINE_CHARACTERS), role, wrap=True)
        label.setAccessibleName(f"{step.text}, {status_text}")
        icon = IconLabel(*_STATUS_ICONS[step.status])
        self._step_column.addLayout(HBox(icon, label, expanding=label))
        icon.show()
        label.show()  # A hidden widget would not be measured.
        return label

    def _set_expanded(self, is_expanded: bool) -> None:
        self._expanded_by_user = is_expanded
        self.update_layout()
