"""Prepares a Vega-Lite specification for drawing: its data, its dates and its default style."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.parts import JsonObject
from leanchat.documents.figures.figure import SERIES_COLORS, Datasets, Figure, FigureStyle

VIEW_WIDTH = 520
FACET_WIDTH = 200
LABEL_CHARACTER_WIDTH = 7

_DATA_KEYS = ("values", "datasets")
_FACET_KEYS = frozenset(("facet", "column", "repeat", "hconcat", "concat"))
_DATE_ONLY = re.compile(r"\d{4}(-\d\d){0,2}")


def list_data_names(figure: Figure) -> list[str]:
    """Return the query results and files that `figure` names as its data."""
    if figure.kind != "chart":
        return []
    return list(dict.fromkeys(name for _, name in _find_data_references(parse_spec(figure.source))))


def parse_spec(source: str) -> JsonObject:
    try:
        spec = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise LeanchatError(
            TranslatableString("The chart is not valid JSON: {reason}.", reason=str(error))
        ) from error
    if not isinstance(spec, dict) or not isinstance(spec.get("datasets", {}), dict):
        raise LeanchatError(TranslatableString("The chart is not a Vega-Lite object."))
    return spec


def prepare_spec(source: str, datasets: Datasets) -> JsonObject:
    """Return the specification with `datasets` inlined, so that it refers to nothing outside."""
    spec = parse_spec(source)
    for node, name in list(_find_data_references(spec)):
        node["data"] = {"name": name}
        spec.setdefault("datasets", {})[name] = list(map(dict, datasets[name]))
    nodes = list(_iterate_nodes(spec))
    for node in nodes:
        for key in ("width", "height"):
            if node.get(key) == "container":  # An image has no container.
                del node[key]
    rows = _list_rows(spec)
    channels = [node for node in nodes if isinstance(node.get("field"), str)]
    if rows and not any("transform" in node for node in nodes):
        _check_fields(channels, rows)
    _localize_dates(channels, rows)
    return spec


def create_config(spec: JsonObject, style: FigureStyle, font: str) -> JsonObject:
    """Return the defaults for `spec`. Its own properties override them."""
    is_faceted = any(not _FACET_KEYS.isdisjoint(node) for node in _iterate_nodes(spec))
    width = FACET_WIDTH if is_faceted else VIEW_WIDTH
    labels = {
        "labelColor": style.secondary,
        "labelFontSize": 12,
        "titleColor": style.secondary,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
    }
    label_angle = 0 if _measure_x_labels(spec) <= width else -40
    return {
        "background": style.background,
        "font": font,
        "padding": 12,
        "view": {
            "stroke": None,
            "continuousWidth": width,
            "discreteWidth": width,
            "continuousHeight": min(width, 260),
        },
        "title": {
            "color": style.text,
            "subtitleColor": style.secondary,
            "fontSize": 15,
            "anchor": "start",
            "offset": 14,
        },
        "axis": {
            **labels,
            "gridColor": style.surface,
            "domain": False,
            "ticks": False,
            "labelPadding": 6,
            "titlePadding": 10,
        },
        "axisXDiscrete": {"labelAngle": label_angle},
        "axisQuantitative": {"tickCount": 6},
        "axisTemporal": {"tickCount": 6, "grid": False},
        "legend": labels,
        "header": labels,
        "mark": {"color": SERIES_COLORS[0]},
        "text": {"color": style.text},
        "rule": {"color": style.secondary},
        "scale": {"barBandPaddingInner": 0.25},
        "range": {"category": list(SERIES_COLORS)},
    }


def _iterate_nodes(spec: JsonObject) -> Iterator[JsonObject]:
    """Yield each object in `spec`, except those in its inline data."""
    pending: list[Any] = [spec]
    while pending:
        match pending.pop():
            case dict(node):
                yield node
                pending += (value for key, value in node.items() if key not in _DATA_KEYS)
            case list(items):
                pending += items


def _find_data_references(spec: JsonObject) -> Iterator[tuple[JsonObject, str]]:
    """Yield each object whose `data` is external, with the name or URL of that data."""
    for node in _iterate_nodes(spec):
        match node.get("data"):
            case {"values": _}:
                continue
            case {"url": str(name)} | {"name": str(name)} | str(name):
                if name not in spec.get("datasets", {}):
                    yield node, name


def _list_rows(spec: JsonObject) -> list[JsonObject]:
    tables = [node.get("values") for node in _iterate_nodes(spec)]
    tables += spec.get("datasets", {}).values()
    rows = (row for table in tables if isinstance(table, list) for row in table)
    return [row for row in rows if isinstance(row, dict)]


def _check_fields(channels: Sequence[JsonObject], rows: Sequence[JsonObject]) -> None:
    """Vega-Lite would draw an empty chart for a field that the data lacks."""
    columns = dict.fromkeys(column for row in rows for column in row)
    for channel in channels:
        field = channel["field"]
        if field in columns:
            # An unescaped dot or bracket selects a nested value.
            channel["field"] = re.sub(r"[.\[\]]", r"\\\g<0>", field)
            if channel["field"] != field:
                channel.setdefault("title", field)
        elif _unescape_field(field) not in columns and re.split(r"[.\[]", field)[0] not in columns:
            raise LeanchatError(
                TranslatableString(
                    "The chart's data has no column “{field}”. Its columns are: {columns}.",
                    field=field[:100],
                    columns=", ".join(columns)[:300],
                )
            )


def _localize_dates(channels: Sequence[JsonObject], rows: Sequence[JsonObject]) -> None:
    """Append a time to each date. JavaScript parses a bare date as UTC, and shows it as local."""
    date_fields = {
        _unescape_field(channel["field"])
        for channel in channels
        if (channel.get("type") == "temporal" or "timeUnit" in channel)
        and "utc" not in str([channel.get("timeUnit"), channel.get("scale")])
    }
    for row in rows:
        for field in date_fields:
            if isinstance(value := row.get(field), str) and _DATE_ONLY.fullmatch(value):
                row[field] = f"{value}T00:00:00"


def _measure_x_labels(spec: JsonObject) -> int:
    """Estimate the width that the categories of the x axis need if their labels are horizontal."""
    rows, widths = _list_rows(spec), [0]
    for node in _iterate_nodes(spec):
        match node.get("x"):
            case {"field": str(field)}:
                labels = {str(row.get(_unescape_field(field), "")) for row in rows}
                longest = max((len(label.encode(errors="replace")) for label in labels), default=0)
                widths.append(len(labels) * (longest + 1) * LABEL_CHARACTER_WIDTH)
    return max(widths)


def _unescape_field(field: str) -> str:
    return re.sub(r"\\(.)", r"\1", field)
