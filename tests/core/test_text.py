import pickle

import pytest

from leanchat.core.i18n import TranslatableString, apply_translation, join_translatable
from leanchat.core.text import format_single_line


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  a\r\n\tb  ", "a b"),
        ("a\ud83db", "a b"),
        ("12345678", "12345678"),
        ("123456789", "1234567…"),
        ("a\x1b[2J\u202eb", "a [2J b"),
        ("👩\u200d🔬", "👩\u200d🔬"),
        (" " * 1000 + "late", "late"),
        ("a" + " " * 1000 + "b", "a…"),
    ],
)
def test_format_single_line_removes_controls_and_truncates(text, expected):
    assert format_single_line(text, 8) == expected


def test_translation_applies_to_nested_templates_but_not_to_plain_values():
    inner = TranslatableString("No {name}.", name="{file}")
    outer = join_translatable(" ", [TranslatableString("Failed: {why}", why=inner), "No {name}."])
    korean = {"No {name}.": "{name} 없음.", "Failed: {why}": "실패: {why}"}
    assert outer == "Failed: No {file}. No {name}."
    for text in (outer, pickle.loads(pickle.dumps(outer))):
        translated = apply_translation(text, lambda template: korean.get(template, template))
        assert translated == "실패: {file} 없음. No {name}."
