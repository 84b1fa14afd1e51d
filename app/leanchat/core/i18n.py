"""English text from Qt-free packages, which the window translates when it displays it."""

from collections.abc import Callable, Iterable
from typing import Self


class TranslatableString(str):
    """A formatted string that keeps its template and values.

    `template` must be a string literal, so that `scripts/translations.py` can collect it.
    """

    template: str
    values: dict[str, object]

    def __new__(cls, template: str, /, **values: object) -> Self:
        string = super().__new__(cls, template.format(**values))
        string.template, string.values = template, values
        return string

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, object]]:
        return (self.template,), self.values


def join_translatable(separator: str, texts: Iterable[str]) -> TranslatableString:
    """Join `texts` like `str.join`, keeping each `TranslatableString` translatable."""
    values = {f"_{index}": text for index, text in enumerate(texts)}
    return TranslatableString(separator.join(f"{{{name}}}" for name in values), **values)


def apply_translation(text: str, translate: Callable[[str], str]) -> str:
    """Format `text` again, with `translate` applied to its template and to nested ones."""
    if not isinstance(text, TranslatableString):
        return text
    values = {
        name: apply_translation(value, translate) if isinstance(value, str) else value
        for name, value in text.values.items()
    }
    return translate(text.template).format(**values)
