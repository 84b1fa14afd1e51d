import json

import pytest

from leanchat.core.invisible_characters import (
    escape_command_text,
    escape_invisible_characters,
    is_control,
    is_invisible,
)


@pytest.mark.parametrize("character", "\0\r\x1b\x7f\x9b\u202a\u202e\u2066\u2069")
def test_controls_are_invisible(character):
    assert is_control(character) and is_invisible(character)


@pytest.mark.parametrize("character", "\xad\u061c\u200b\u200d\u2028\u2065\ufeff\U000e0041")
def test_format_characters_are_invisible_but_not_controls(character):
    assert is_invisible(character) and not is_control(character)


def test_escaping_keeps_visible_text_and_whitespace():
    text = "회의\u3000a\xa0b\tمی\n🙂"
    assert escape_invisible_characters(text) == text


def test_escaped_json_decodes_to_the_same_value():
    value = "a\u202e\x7f\U000e0041"
    escaped = escape_invisible_characters(json.dumps(value, ensure_ascii=False))
    assert escaped.isascii() and json.loads(escaped) == value


def test_command_text_shows_all_whitespace_but_spaces_as_escapes():
    assert escape_command_text("a b\xa0c\t\n\u200b") == r"a b\u00a0c\t\n\u200b"
