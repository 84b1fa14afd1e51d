"""Typesets TeX formulas as SVG on a worker thread, and rasterizes them for display."""

import asyncio
import contextlib
import inspect
import itertools
import logging
import math
import re
import sys
import time
from collections import OrderedDict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from types import FrameType
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from leanchat.documents.markdown.math_rules import MAX_FORMULA_CHARACTERS
from leanchat.ui.base.theme import get_theme

log = logging.getLogger(__name__)

SVG_CACHE_SIZE = 400
IMAGE_CACHE_SIZE = 400
MAX_IMAGE_SIDE = 3000
MAX_CPU_S = 3.0
FONT_SIZE = 17
"""Larger than the message font, because the math font's glyphs are smaller at the same size."""

_MACRO_DEFINITION = re.compile(r"\\(def|(re)?new(command|environment))(?![a-zA-Z])")
"""Rejected, because a recursive macro would exhaust the memory."""


class Formula(NamedTuple):
    """TeX source, in display mode or inline."""

    tex: str
    is_display: bool


_svg_cache: OrderedDict[Formula, str] = OrderedDict()
"""The value is empty for a formula that cannot be typeset."""
_executor = ThreadPoolExecutor(1, "formulas")


def is_typeset(formula: Formula) -> bool:
    return formula in _svg_cache


async def typeset_formulas(formulas: list[Formula], pixel_ratio: float) -> None:
    """Also rasterize each new formula, so that showing many at once takes no long step."""
    for formula in formulas:
        if formula not in _svg_cache:
            _svg_cache[formula] = await asyncio.wrap_future(_executor.submit(_render_svg, formula))
            get_formula_image(formula, pixel_ratio, MAX_IMAGE_SIDE)
        _svg_cache.move_to_end(formula)
    while len(_svg_cache) > max(SVG_CACHE_SIZE, len(formulas)):
        _svg_cache.popitem(last=False)


def get_formula_image(formula: Formula, pixel_ratio: float, max_width: int) -> QImage | None:
    """Return None if `formula` is invalid, or if `typeset_formulas` has not processed it yet."""
    if not (svg := _svg_cache.get(formula)):
        return None
    style = get_theme().colors.text.name(), get_theme().zoom_percent, pixel_ratio
    # The full-size image is tried first, because its cache entry is valid for any `max_width`.
    image = _rasterize_svg(svg, formula.is_display, *style, MAX_IMAGE_SIDE)
    if image and image.deviceIndependentSize().width() > max_width:
        return _rasterize_svg(svg, formula.is_display, *style, max_width)
    return image


@lru_cache(maxsize=IMAGE_CACHE_SIZE)
def _rasterize_svg(
    svg: str, is_display: bool, color: str, zoom_percent: int, pixel_ratio: float, max_width: int
) -> QImage | None:
    """Pad an inline formula so that its baseline matches the text's when Qt centers the image."""
    renderer = QSvgRenderer(svg.replace("black", color).encode())
    box = renderer.viewBoxF()
    if box.isEmpty():
        return None
    scale = min(zoom_percent / 100, max_width / box.width())
    # Qt centers an image a quarter of the x-height above the baseline.
    center = QFontMetricsF(get_theme().get_font("message")).xHeight() / 4
    ascent, descent = -box.top() * scale - center, box.bottom() * scale + center
    half_height = math.ceil((ascent + descent) / 2 if is_display else max(ascent, descent))
    width = math.ceil(box.width() * scale)
    size = (math.ceil(width * pixel_ratio), math.ceil(2 * half_height * pixel_ratio))
    image = QImage(*size, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(Qt.GlobalColor.transparent)
    top = 0 if is_display else half_height - ascent
    with QPainter(image) as painter:
        renderer.render(painter, QRectF(0, top, box.width() * scale, box.height() * scale))
    return image


def _render_svg(formula: Formula) -> str:
    from ziamath.config import config
    from ziamath.zmath import Latex

    if len(formula.tex) > MAX_FORMULA_CHARACTERS or _MACRO_DEFINITION.search(formula.tex):
        return ""
    config.svg2 = False  # Qt does not render <symbol> elements.
    try:
        with _limit_cpu_time():
            latex = Latex(formula.tex, size=FONT_SIZE, inline=not formula.is_display)
            has_valid_size = all(0 < side < MAX_IMAGE_SIDE for side in latex.getsize())
            return str(latex.svg()) if has_valid_size else ""
    except (Exception, _CpuTimeLimitError) as error:  # noqa: BLE001 - invalid TeX raises any type
        log.debug("Cannot typeset a formula; showing its source: %s", type(error).__name__)
        return ""


class _CpuTimeLimitError(BaseException):
    """Derives from `BaseException`, because ziamath may catch `Exception`."""


@contextlib.contextmanager
def _limit_cpu_time() -> Iterator[None]:
    """Raise `_CpuTimeLimitError` in this thread after `MAX_CPU_S`.

    Typesetting time can be exponential in the nesting depth, and a thread cannot be killed.
    """
    call_counter = itertools.count()
    deadline = time.thread_time() + MAX_CPU_S

    def check_deadline(frame: FrameType, *_: object) -> None:
        # A generator that is being finalized would discard the exception, and end the profiling.
        is_generator = frame.f_code.co_flags & inspect.CO_GENERATOR
        if not is_generator and next(call_counter) % 100 == 0 and time.thread_time() > deadline:
            raise _CpuTimeLimitError

    sys.setprofile(check_deadline)
    try:
        yield
    finally:
        sys.setprofile(None)
