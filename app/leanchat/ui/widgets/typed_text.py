"""Detects text that the user has typed into a form."""

from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget


class TypedTextTracker:
    """Compares the editable fields of `form` with their text at construction."""

    def __init__(self, form: QWidget) -> None:
        self._form = form
        self._initial_texts = self._read_fields()

    def has_typed_text(self) -> bool:
        """Return whether a field, including one added later, holds new text that is not blank."""
        return any(
            text.strip() and text != self._initial_texts.get(field)
            for field, text in self._read_fields().items()
        )

    def _read_fields(self) -> dict[QWidget, str]:
        texts: dict[QWidget, str] = {
            field: field.toPlainText()
            for field in self._form.findChildren(QPlainTextEdit)
            if not field.isReadOnly()
        }
        for field in self._form.findChildren(QLineEdit):
            # A combo box fills its own line edit whenever its items load.
            if not field.isReadOnly() and not isinstance(field.parent(), QComboBox):
                texts[field] = field.text()
        return texts
