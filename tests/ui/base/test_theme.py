import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtSvg import QSvgRenderer

from leanchat.ui.base.icons import get_icon
from leanchat.ui.base.theme import RESOURCES_DIRECTORY, get_theme


def compute_luminance(color):
    channels = color.getRgbF()[:3]
    linear = [
        channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4
        for channel in channels
    ]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_text_color_has_enough_contrast_on_every_background(loop, scheme):
    get_theme().set_appearance(scheme, 100)
    for text in ("text", "secondary", "accent", "success", "warning", "error"):
        for background in ("canvas", "sidebar", "bubble", "raised"):
            darker, lighter = sorted(
                compute_luminance(get_theme().get_color(name)) for name in (text, background)
            )
            assert (lighter + 0.05) / (darker + 0.05) >= 5.2, (text, background)


def test_system_scheme_applies_unless_one_is_selected(loop, qapp, monkeypatch):
    hints = qapp.styleHints()
    get_theme().set_appearance("system", 100)
    monkeypatch.setattr(hints, "colorScheme", lambda: Qt.ColorScheme.Dark)
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert get_theme().is_dark
    get_theme().set_appearance("light", 100)
    assert not get_theme().is_dark


def test_icon_color_tracks_the_theme(loop):
    dot_icon = get_icon("dot", "accent")
    for scheme in ("light", "dark"):
        get_theme().set_appearance(scheme, 100)
        assert dot_icon.pixmap(32).toImage().pixelColor(16, 16) == get_theme().colors.accent


def test_every_style_sheet_image_and_icon_is_valid_svg(loop, qapp):
    files = [
        *re.findall(r'url\("(.*?)"\)', qapp.styleSheet()),
        *RESOURCES_DIRECTORY.glob("icons/*.svg"),
    ]
    assert [file for file in files if not QSvgRenderer(str(file)).isValid()] == []
