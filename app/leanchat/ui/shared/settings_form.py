"""Builds editors from the fields of an `Options` model: their types, limits and help text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, get_origin

from PySide6.QtCore import QCoreApplication, QObject, Signal
from PySide6.QtWidgets import QWidget

from leanchat.core.errors import LeanchatError
from leanchat.core.options import InvalidOptionError, Options, get_choices, get_value_type
from leanchat.ui.shared.field_editors import (
    BooleanEditor,
    ChoiceEditor,
    FieldEditor,
    LineEditor,
    MultilineEditor,
    NumberEditor,
    StringListEditor,
)
from leanchat.ui.shared.form_rows import FormRow
from leanchat.ui.widgets.containers import HBox, VBox
from leanchat.ui.widgets.labels import ElidedLabel, MessageLabel


@dataclass(frozen=True)
class FieldDisplay:
    """Display overrides for one field. The defaults use the field's own declaration."""

    title: str = ""
    help_text: str | None = None
    unit: str = ""
    singular_unit: str = ""
    choices: Mapping[Any, str] | None = None
    format_unlisted: Callable[[Any], str] = str
    """Formats a stored value that is not in `choices`."""
    multiline: bool = False


class FormField(QObject):
    """The editor of one field, with validation and a choice of three layouts."""

    changed = Signal(str, object)
    """Emitted with the field name and a validated value; None restores the default."""

    error_label: MessageLabel
    """Set by the `create_` method that lays out the field."""

    def __init__(
        self, options_type: type[Options], name: str, display: FieldDisplay, parent: QObject
    ) -> None:
        super().__init__(parent)
        self.name = name
        self._options_type = options_type
        self._field_info = options_type.model_fields[name]
        self.title = display.title or _translate_option_text(self._field_info.title or "")
        self.help_text = (
            _translate_option_text(self._field_info.description or "")
            if display.help_text is None
            else display.help_text
        )
        self.editor = self._create_editor(display)
        self.editor.setAccessibleName(self.title)
        self.editor.setAccessibleDescription(self.help_text)
        self.editor.edited.connect(self._handle_edit)

    def get_value(self) -> Any:
        """Return the validated value, or None if the editor is empty. Raises `LeanchatError`."""
        if (raw_value := self.editor.get_value()) is None:
            return None
        try:
            options = self._options_type.parse_table(
                {self.name: raw_value}, strict=False, label=f"“{self.title}”"
            )
        except InvalidOptionError as error:
            raise LeanchatError(error.message) from error
        return getattr(options, self.name)

    def set_value(self, value: Any) -> None:
        self.editor.set_value(value)
        self.error_label.set_message("")

    def create_row(self) -> FormRow:
        row = FormRow(self.title, self.help_text, self.editor)
        self.error_label = row.error_label
        return row

    def create_compact_row(self, role: str = "") -> VBox:
        """Return a row for a narrow panel, with the help text as its tooltip."""
        title, self.error_label = ElidedLabel(self.title, role), MessageLabel(role="error")
        title.setToolTip(self.help_text)
        return VBox(HBox(title, self.editor, expanding=title), self.error_label)

    def create_full_width_layout(self) -> VBox:
        """Return the editor and its error label, without the title."""
        self.error_label = MessageLabel(role="error")
        return VBox(self.editor, self.error_label)

    def _handle_edit(self) -> None:
        try:
            value = self.get_value()
        except LeanchatError as error:
            self.error_label.set_message(error.message)
            return
        self.set_value(self._field_info.default if value is None else value)
        self.changed.emit(self.name, value)

    def _create_editor(self, display: FieldDisplay) -> FieldEditor:
        value_type = get_value_type(self._field_info)
        if choices := display.choices or {choice: choice for choice in get_choices(value_type)}:
            return ChoiceEditor(choices, format_unlisted=display.format_unlisted)
        if display.multiline:
            return MultilineEditor()
        if value_type is bool and self._field_info.default is None:
            return ChoiceEditor(
                {None: self.tr("Automatic"), True: self.tr("Yes"), False: self.tr("No")}
            )
        if value_type in (int, float):
            return NumberEditor(display.unit, display.singular_unit)
        editors: dict[Any, Callable[[], FieldEditor]] = {
            bool: BooleanEditor,
            str: LineEditor,
            tuple: StringListEditor,
        }
        return editors[get_origin(value_type) or value_type]()


class SettingsForm(QObject):
    """One `FormField` per keyword argument, each named after a field of `options_type`."""

    changed = Signal(str, object)

    def __init__(
        self, options_type: type[Options], parent: QWidget, **displays: FieldDisplay | None
    ) -> None:
        super().__init__(parent)
        self.fields = {
            name: FormField(options_type, name, display or FieldDisplay(), self)
            for name, display in displays.items()
        }
        for field in self.fields.values():
            field.changed.connect(self.changed)

    def create_rows(self, *names: str) -> list[FormRow]:
        return [self.fields[name].create_row() for name in names or self.fields]

    def commit_edits(self) -> None:
        """Commit text that is still being edited. Raises `LeanchatError` for an invalid value."""
        for field in self.fields.values():
            if isinstance(field.editor, LineEditor):
                field.editor.commit_edit()
            field.get_value()

    def set_values(self, options: Options) -> None:
        for name, field in self.fields.items():
            field.set_value(getattr(options, name))


def _translate_option_text(text: str) -> str:
    return QCoreApplication.translate("Options", text)
