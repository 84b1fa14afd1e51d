"""Colors, fonts and zoom, and the style sheet that applies them to Qt's standard widgets."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple, cast

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

# `importlib.resources` would add 6 ms to the time before the first paint.
RESOURCES_DIRECTORY = Path(str(import_module("leanchat.resources").__file__)).parent
MIN_ZOOM_PERCENT = 80
MAX_ZOOM_PERCENT = 200

FontRole = Literal["message", "control", "meta", "code", "strong", "title", "heading", "subheading"]
_FONT_PX = {"message": 15, "meta": 12, "title": 22, "heading": 18, "subheading": 16}
_BOLD_ROLES = ("strong", "title", "heading", "subheading")
_CODE_FAMILIES = ("JetBrains Mono", "SF Mono", "Menlo", "Cascadia Mono", "Consolas")


class ThemeColors(NamedTuple):
    """The named colors of one scheme. `controls.qss` refers to them as `$name`."""

    canvas: QColor
    sidebar: QColor
    bubble: QColor
    raised: QColor
    """The background of popups."""
    hairline: QColor
    hover: QColor
    pressed: QColor
    handle: QColor
    text: QColor
    secondary: QColor
    disabled: QColor
    accent: QColor
    accent_hover: QColor
    selection: QColor
    success: QColor
    warning: QColor
    error: QColor


# Each value is (light, dark). Eight hex digits are #AARRGGBB.
_COLORS = {
    "canvas": ("#FFFFFF", "#1B1C1F"),
    "sidebar": ("#F7F7F8", "#151618"),
    "bubble": ("#EEEEF0", "#2A2C31"),
    "raised": ("#FFFFFF", "#232428"),
    "hairline": ("#1A000000", "#1AFFFFFF"),
    "hover": ("#0D000000", "#12FFFFFF"),
    "pressed": ("#1A000000", "#22FFFFFF"),
    "handle": ("#30000000", "#30FFFFFF"),
    "text": ("#1B1C1F", "#ECECEE"),
    "secondary": ("#5E616A", "#A2A5AE"),
    "disabled": ("#9A9DA5", "#6C6F78"),
    "accent": ("#2459D6", "#85ABFF"),
    "accent_hover": ("#1C49B3", "#A3C0FF"),
    "selection": ("#C8D7FA", "#34466E"),
    "success": ("#17703A", "#63CD8B"),
    "warning": ("#8A5700", "#E8B650"),
    "error": ("#B92525", "#FF8C85"),
}


class Theme(QObject):
    """The application's current colors, fonts and zoom. `get_theme` returns the instance."""

    changed = Signal()
    """Emitted when the colors or the zoom change."""

    def __init__(self, app: QApplication) -> None:
        super().__init__(app)
        self._app = app
        self._base_font = app.font()
        # Disable ligatures, which would draw "!=" or "--" as one glyph in a command.
        self._base_font.setFeature(QFont.Tag("calt"), 0)
        installed_families = QFontDatabase.families()
        self._code_family = next(
            (family for family in _CODE_FAMILIES if family in installed_families),
            QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family(),
        )
        self._is_applied = False
        self.scheme = "system"
        self.zoom_percent = 100
        self.is_dark = False
        self.colors = _create_colors(is_dark=False)
        app.setStyle("Fusion")
        app.styleHints().colorSchemeChanged.connect(self._on_system_scheme_changed)

    def set_appearance(self, scheme: str, zoom_percent: int) -> None:
        """Apply `scheme` ("system", "light" or "dark") and `zoom_percent`, clamped to its range."""
        hints = self._app.styleHints()
        if scheme != self.scheme:
            self.scheme = scheme
            # This also colors the native title bar.
            schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
            hints.setColorScheme(schemes.get(scheme, Qt.ColorScheme.Unknown))
        is_system_dark = hints.colorScheme() == Qt.ColorScheme.Dark
        is_dark = is_system_dark if scheme == "system" else scheme == "dark"
        zoom_percent = min(max(zoom_percent, MIN_ZOOM_PERCENT), MAX_ZOOM_PERCENT)
        if self._is_applied and (is_dark, zoom_percent) == (self.is_dark, self.zoom_percent):
            return
        self._is_applied = True
        self.is_dark = is_dark
        self.zoom_percent = zoom_percent
        self.colors = _create_colors(is_dark=is_dark)
        self._app.setPalette(self._build_palette())
        self._app.setFont(self.get_font("control"))
        self._app.setStyleSheet(self._build_style_sheet())
        self.changed.emit()

    def scale_px(self, length: float) -> int:
        """Convert `length`, in pixels at 100% zoom, to pixels at the current zoom."""
        return round(length * self.zoom_percent / 100)

    def get_color(self, name: str) -> QColor:
        return cast(QColor, getattr(self.colors, name))

    def get_font(self, role: FontRole) -> QFont:
        font = QFont(self._base_font)
        if role == "code":
            font.setFamilies([self._code_family])
            font.setStyleHint(QFont.StyleHint.Monospace)
        if role in _BOLD_ROLES:
            font.setWeight(QFont.Weight.DemiBold)
        font.setPixelSize(self.scale_px(_FONT_PX.get(role, 13)))
        return font

    def _on_system_scheme_changed(self) -> None:
        self.set_appearance(self.scheme, self.zoom_percent)

    def _build_palette(self) -> QPalette:
        colors, role = self.colors, QPalette.ColorRole
        palette = QPalette(colors.canvas, colors.canvas)
        for color, roles in (
            (colors.canvas, (role.Base, role.ToolTipBase)),
            (colors.sidebar, (role.AlternateBase,)),
            (colors.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
            (colors.text, (role.HighlightedText,)),
            (colors.selection, (role.Highlight,)),
            (colors.secondary, (role.PlaceholderText,)),
            (colors.accent, (role.Link, role.LinkVisited, role.Accent)),
        ):
            for color_role in roles:
                palette.setColor(color_role, color)
        return palette

    def _build_style_sheet(self) -> str:
        directory = RESOURCES_DIRECTORY / "themes"
        variables = {name: pair[self.is_dark] for name, pair in _COLORS.items()} | {
            "directory": directory.as_posix(),
            "mono": self._code_family,
            "scheme": "dark" if self.is_dark else "light",
        }
        sheet = (directory / "controls.qss").read_text(encoding="utf-8")
        # Lengths of 1 and 2 px (separators, focus rings) do not scale with the zoom.
        sheet = re.sub(
            r"\b([3-9]|\d\d+)px", lambda match: f"{self.scale_px(int(match[1]))}px", sheet
        )
        return re.sub(r"\$(\w+)", lambda match: variables[match[1]], sheet)


def _create_colors(*, is_dark: bool) -> ThemeColors:
    return ThemeColors(**{name: QColor(pair[is_dark]) for name, pair in _COLORS.items()})


@cache
def get_unapplied_theme() -> Theme:
    """Return the theme without applying it, so that startup builds the style sheet only once."""
    return Theme(cast(QApplication, QApplication.instance()))


@cache
def get_theme() -> Theme:
    """Return the theme, applying the defaults if no appearance has been set."""
    theme = get_unapplied_theme()
    theme.set_appearance(theme.scheme, theme.zoom_percent)
    return theme


def subscribe_to_theme(callback: Callable[[], object]) -> None:
    """Call `callback` now and after each theme change.

    `callback` must be a method of a QObject, so that Qt disconnects it when the object is
    destroyed.
    """
    callback()
    get_theme().changed.connect(callback)
