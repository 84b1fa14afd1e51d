"""Renders a figure as a PNG. Call `render_figure` in the worker process."""

import json
import math
import re

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.documents.figures.figure import (
    MAX_SOURCE_CHARACTERS,
    SERIES_COLORS,
    Datasets,
    Figure,
    FigureImage,
    FigureStyle,
)
from leanchat.documents.figures.vega_lite import create_config, prepare_spec

MAX_SIDE = 10_000
MAX_PIXELS = 16_000_000

_LATIN_FONTS = "Inter, Segoe UI, Helvetica Neue, sans-serif"
_SCRIPT_FONTS = {
    "[가-힣]": "Noto Sans CJK KR, Malgun Gothic, Apple SD Gothic Neo",
    "[ぁ-ヿ]": "Noto Sans CJK JP, Yu Gothic, Hiragino Sans",
    "[一-鿿]": "Noto Sans CJK SC, Microsoft YaHei, PingFang SC",
}
"""By a pattern for their script. The rasterizer's own fallback is an arbitrary font."""
_MERMAID_COLOR_VARIABLES = {
    "background": "background tertiaryColor clusterBkg edgeLabelBackground doneTaskBkgColor"
    " altSectionBkgColor pieStrokeColor pieOuterStrokeColor",
    "surface": "primaryColor secondaryColor noteBkgColor",
    "text": "primaryTextColor textColor noteTextColor",
    "secondary": "lineColor primaryBorderColor clusterBorder noteBorderColor",
}
"""The theme variables that take each color of a `FigureStyle`."""
_FRONT_MATTER = re.compile(r"(?s)\s*---\n.*?\n---\n|")


def render_figure(figure: Figure, datasets: Datasets, style: FigureStyle) -> FigureImage:
    """Raise `LeanchatError` with the reason if `figure` cannot be drawn."""
    if len(figure.source) > MAX_SOURCE_CHARACTERS:
        raise LeanchatError(
            TranslatableString(
                "Its source is longer than {limit:,} characters.", limit=MAX_SOURCE_CHARACTERS
            )
        )
    try:
        if figure.kind == "chart":
            return _rasterize_svg(_render_chart(figure.source, datasets, style))
        return _rasterize_svg(_render_diagram(figure.source, style))
    except ValueError as error:
        # vl-convert adds a heading and a JavaScript stack trace.
        reason = re.sub(r"(?s)^[^\n]*conversion failed:\n|\n\s+at .*", "", str(error))
        raise LeanchatError(reason[:500]) from error


def _render_chart(source: str, datasets: Datasets, style: FigureStyle) -> str:
    import vl_convert

    spec = prepare_spec(source, datasets)
    spec_json = json.dumps(spec, ensure_ascii=False)
    config = create_config(spec, style, _select_fonts(spec_json))
    return vl_convert.vegalite_to_svg(spec_json, config=config, allowed_base_urls=[])


def _render_diagram(source: str, style: FigureStyle) -> str:
    import mmdr

    directive = f"%%{{init: {json.dumps(_create_mermaid_config(style, _select_fonts(source)))}}}%%"
    # Front matter must come first.
    svg = mmdr.render(_FRONT_MATTER.sub(lambda match: f"{match[0]}{directive}\n", source, 1)).svg()
    return re.sub(r"<svg[^>]*>", lambda tag: _add_background(tag[0], style), svg, count=1)


def _add_background(svg_tag: str, style: FigureStyle) -> str:
    """Give the opening tag of a diagram a margin and a fixed size, and append a background."""
    left, top, width, height = _parse_view_box(svg_tag)
    left, top, width, height = left - 8, top - 8, width + 16, height + 16
    size = f'width="{width}" height="{height}"'
    svg_tag = re.sub(r' (?:width|height|viewBox|style)="[^"]*"', "", svg_tag)
    return (
        f'{svg_tag[:-1]} {size} viewBox="{left} {top} {width} {height}">'
        f'<rect x="{left}" y="{top}" {size} style="fill:{style.background};stroke:none"/>'
    )


def _create_mermaid_config(style: FigureStyle, font: str) -> dict[str, object]:
    variables = {
        "darkMode": style.is_dark,
        "fontFamily": font,
        "fontSize": "14px",
        "useGradient": False,
        "dropShadow": "none",
        **{
            variable: getattr(style, color)
            for color, variables in _MERMAID_COLOR_VARIABLES.items()
            for variable in variables.split()
        },
        **{f"pie{index + 1}": color for index, color in enumerate(SERIES_COLORS)},
        **{f"cScale{index}": color for index, color in enumerate(SERIES_COLORS)},
        **{f"git{index}": color for index, color in enumerate(SERIES_COLORS)},
        "xyChart": {
            "backgroundColor": style.background,
            "plotColorPalette": ",".join(SERIES_COLORS),
        },
    }
    return {"theme": "base", "fontFamily": font, "themeVariables": variables}


def _select_fonts(text: str) -> str:
    fonts = (fonts for pattern, fonts in _SCRIPT_FONTS.items() if re.search(pattern, text))
    return ", ".join([*fonts, _LATIN_FONTS])


def _rasterize_svg(svg: str) -> FigureImage:
    import vl_convert

    # The rasterizer would download an image, or read it from the disk.
    if re.search(r"<(\w+:)?(image|feImage)\b", svg):
        raise LeanchatError(TranslatableString("It embeds a picture, which is never loaded."))
    _, _, width, height = _parse_view_box(svg)
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise LeanchatError(
            TranslatableString(
                "It is {width:,.0f} × {height:,.0f} pixels, and the limit is {limit:,} a side.",
                width=width,
                height=height,
                limit=MAX_SIDE,
            )
        )
    scale = min(2, math.sqrt(MAX_PIXELS / (width * height)))
    return FigureImage(vl_convert.svg_to_png(svg, scale=scale), round(width), round(height))


def _parse_view_box(svg: str) -> list[float]:
    match = re.search(r'viewBox="([^"]*)"', svg)
    if not match:
        raise LeanchatError(TranslatableString("It has nothing to draw."))
    return list(map(float, match[1].split()))
