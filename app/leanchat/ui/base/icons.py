"""SVG icons from `resources/icons`, rendered in theme colors at the requested size."""

from functools import cache, lru_cache

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from leanchat.ui.base.theme import RESOURCES_DIRECTORY, get_theme


@cache
def get_icon(name: str, color: str = "secondary") -> QIcon:
    """Return the icon `name` in the theme color `color`. It tracks theme changes."""
    svg = (RESOURCES_DIRECTORY / "icons" / f"{name}.svg").read_bytes()
    return QIcon(_ThemedIconEngine(svg, color))


class _ThemedIconEngine(QIconEngine):
    def __init__(self, svg: bytes, color: str) -> None:
        super().__init__()
        self._svg = svg
        self._color = color

    def clone(self) -> QIconEngine:
        return _ThemedIconEngine(self._svg, self._color)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        color = get_theme().get_color("disabled" if mode == QIcon.Mode.Disabled else self._color)
        return QPixmap(_render_svg(self._svg, color.name(), min(size.width(), size.height())))

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        side = min(rect.width(), rect.height())
        square = QRect(0, 0, side, side)
        square.moveCenter(rect.center())
        size = square.size() * painter.device().devicePixelRatio()
        painter.drawPixmap(square, self.pixmap(size, mode, state))


@lru_cache(maxsize=256)
def _render_svg(svg: bytes, color: str, side: int) -> QPixmap:
    pixmap = QPixmap(max(side, 1), max(side, 1))
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg.replace(b"currentColor", color.encode())).render(painter)
    return pixmap
