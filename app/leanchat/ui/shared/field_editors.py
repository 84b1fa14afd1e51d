"""One editor widget per setting type. Each has `get_value`, `set_value` and an `edited` signal."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QEvent, QLocale, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QHideEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit

from leanchat.ui.base.theme import get_theme, subscribe_to_theme
from leanchat.ui.widgets.buttons import ToggleSwitch
from leanchat.ui.widgets.containers import STRETCH, HBox
from leanchat.ui.widgets.labels import Label

NARROW_WIDTH = 140
WIDE_WIDTH = 220
DEBOUNCE_MS = 600
SUFFIX_MULTIPLIERS = {"k": 1_000, "m": 1_000_000}


class BooleanEditor(ToggleSwitch):
    """An on/off switch."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__("")
        self.clicked.connect(self.edited)

    def get_value(self) -> bool:
        return self.isChecked()

    def set_value(self, value: bool) -> None:
        self.setChecked(value)


class ChoiceEditor(QComboBox):
    """A drop-down of `choices`, which maps values to labels.

    Setting a value that is not in `choices` appends it with the label `format_unlisted(value)`.
    """

    edited = Signal()

    def __init__(
        self,
        choices: Mapping[Any, str],
        accessible_name: str = "",
        format_unlisted: Callable[[Any], str] = str,
    ) -> None:
        super().__init__()
        self._format_unlisted = format_unlisted
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setAccessibleName(accessible_name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._values = list(choices)
        self.addItems(list(choices.values()))
        self.activated.connect(self.edited)

    def sizeHint(self) -> QSize:
        return super().sizeHint().expandedTo(QSize(get_theme().scale_px(NARROW_WIDTH), 0))

    def get_value(self) -> Any:
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def set_value(self, value: Any) -> None:
        if value not in self._values:
            self._values.append(value)
            self.addItem(self._format_unlisted(value))
        self.setCurrentIndex(self._values.index(value))

    def minimumSizeHint(self) -> QSize:
        size_hint = super().minimumSizeHint()
        return size_hint.boundedTo(QSize(get_theme().scale_px(NARROW_WIDTH), size_hint.height()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling the page must not change the setting under the pointer.
        event.ignore()


class LineEditor(QLineEdit):
    """A text field that emits `edited` when editing finishes, so no partial value is saved."""

    edited = Signal()

    def __init__(self, width: int = WIDE_WIDTH) -> None:
        super().__init__()
        self._width = width
        self.editingFinished.connect(self.commit_edit)
        subscribe_to_theme(self._apply_theme)

    def get_value(self) -> Any:
        return self.text().strip()

    def set_value(self, value: Any) -> None:
        text = "" if value is None else self._format_value(value)
        had_selection = self.hasSelectedText()
        # `setText` clears the selection even if the text is unchanged.
        if text != self.text() and not self.isModified():
            self.setText(text)
            if had_selection:
                self.selectAll()

    def _format_value(self, value: Any) -> str:
        return str(value)

    def commit_edit(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.edited.emit()

    def _apply_theme(self) -> None:
        self.setFixedWidth(get_theme().scale_px(self._width))

    def hideEvent(self, event: QHideEvent) -> None:
        # Buttons do not take focus, so clicking one does not emit `editingFinished`.
        self.commit_edit()


class StringListEditor(LineEditor):
    """A text field for strings that are separated by commas or whitespace."""

    def get_value(self) -> tuple[str, ...]:
        return tuple(self.text().replace(",", " ").split())

    def _format_value(self, value: tuple[str, ...]) -> str:
        return ", ".join(value)


class NumberEditor(LineEditor):
    """A number field that accepts the locale's format and the suffixes k and M."""

    def __init__(self, unit: str = "", singular_unit: str = "") -> None:
        self._unit, self._singular_unit = unit, singular_unit or unit
        self._unit_label = Label(unit, "secondary")
        super().__init__(NARROW_WIDTH)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        HBox(STRETCH, self._unit_label, margins=(10, 0), parent=self)
        self._number_locale = QLocale(self.locale())
        self._number_locale.setNumberOptions(QLocale.NumberOption.DefaultNumberOptions)
        self.textChanged.connect(self._update_unit_label)

    def get_value(self) -> float | str | None:
        """Return the number; None if empty; or the invalid text, for validation to reject."""
        if not (text := "".join(self.text().lower().split())):
            return None
        multiplier = SUFFIX_MULTIPLIERS.get(text[-1], 1)
        number, is_number = self._number_locale.toDouble(text[:-1] if multiplier > 1 else text)
        return round(number * multiplier, 9) if is_number else text

    def set_placeholder_value(self, value: float | None) -> None:
        self.setPlaceholderText("–" if value is None else self._format_value(round(value, 6)))

    def _format_value(self, value: float) -> str:
        return self._number_locale.toString(
            float(value), "f", QLocale.FloatingPointPrecisionOption.FloatingPointShortest
        )

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._update_unit_label()
        return super().event(event)

    def _update_unit_label(self) -> None:
        unit = self._singular_unit if self.text() == "1" else self._unit
        if unit:
            self._unit_label.setText(unit)
            self.setTextMargins(
                0, 0, self._unit_label.sizeHint().width() + get_theme().scale_px(3), 0
            )


class MultilineEditor(QPlainTextEdit):
    """A text area that emits `edited` after `DEBOUNCE_MS` without typing, or on losing focus."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        self._debounce_timer = QTimer(self, singleShot=True, interval=DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self.edited)
        self.textChanged.connect(self._debounce_timer.start)
        subscribe_to_theme(self._apply_theme)

    def get_value(self) -> str:
        return self.toPlainText()

    def set_value(self, value: str) -> None:
        # A value that was just saved must not overwrite text typed since then.
        if not (self.hasFocus() and self.document().isModified()) and value != self.get_value():
            self.setPlainText(value)
            self._debounce_timer.stop()

    def commit_edit(self) -> None:
        if self._debounce_timer.isActive():
            self._debounce_timer.stop()
            self.edited.emit()

    def _apply_theme(self) -> None:
        self.setFixedHeight(get_theme().scale_px(140))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.commit_edit()

    def hideEvent(self, event: QHideEvent) -> None:
        self.commit_edit()


class SecretInput(QLineEdit):
    """A masked input for a key. It is never filled from the keychain and cannot be copied."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__(echoMode=QLineEdit.EchoMode.Password)
        self.setAccessibleName(accessible_name)

    def sizeHint(self) -> QSize:
        return super().sizeHint().expandedTo(QSize(get_theme().scale_px(WIDE_WIDTH), 0))


FieldEditor = BooleanEditor | ChoiceEditor | LineEditor | MultilineEditor
