import io
import json
import re
import socket

import PIL.Image
import pytest

from leanchat.core.errors import LeanchatError
from leanchat.documents.figures import rendering
from leanchat.documents.figures.figure import SERIES_COLORS, Figure, FigureStyle
from leanchat.documents.figures.rendering import render_figure
from leanchat.documents.figures.vega_lite import list_data_names, prepare_spec
from leanchat.system.worker import WorkerError, run_job

ROWS = [{"region": "North", "total": 5}, {"region": "서울", "total": 3}]
ENCODING = {"x": {"field": "region"}, "y": {"field": "total", "type": "quantitative"}}
DARK_STYLE = FigureStyle("#1B1C1F", "#2A2C31", "#ECECEE", "#A2A5AE", is_dark=True)


def create_chart(**properties):
    spec = {"data": {"values": ROWS}, "mark": "bar", "encoding": ENCODING} | properties
    return Figure("chart", json.dumps(spec))


def list_colors(figure, style, datasets=None):
    """Most frequent first."""
    image = PIL.Image.open(io.BytesIO(render_figure(figure, datasets or {}, style).png))
    counts = sorted(image.convert("RGB").getcolors(1 << 24), reverse=True)
    return ["#{:02X}{:02X}{:02X}".format(*color) for _, color in counts]


@pytest.mark.parametrize("style", [FigureStyle(), DARK_STYLE])
def test_figures_use_the_colors_of_the_style(style):
    assert list_colors(create_chart(), style)[:2] == [style.background, SERIES_COLORS[0]]
    for front_matter in ("", "---\ntitle: Flow\n---\n"):
        diagram = Figure("diagram", f"{front_matter}flowchart LR\n A[시작] --> B")
        assert set(list_colors(diagram, style)[:2]) == {style.background, style.surface}


@pytest.mark.parametrize("data", [{"name": "q1"}, {"url": "q1", "format": {"type": "csv"}}, "q1"])
def test_named_data_draws_the_same_chart_as_inline_data(data):
    figure = create_chart(data=data)
    assert list_data_names(figure) == ["q1"]
    assert render_figure(figure, {"q1": ROWS}, DARK_STYLE) == render_figure(
        create_chart(), {}, DARK_STYLE
    )


def test_data_names_are_found_in_layers_and_lookups_but_not_in_rows():
    figure = create_chart(
        data={"values": [{"data": {"url": "cell"}}]},
        datasets={"own": ROWS},
        layer=[{"data": {"name": "own"}}, {"data": {"url": "a.csv"}}],
        transform=[{"lookup": "x", "from": {"data": {"url": "b.csv"}}}],
    )
    assert sorted(list_data_names(figure)) == ["a.csv", "b.csv"]


def test_a_date_is_given_a_local_time_only_on_a_time_scale():
    rows = [{"day": "2026-03-01", "label": "2026-03-01"}]
    encoding = {"x": {"field": "day", "type": "temporal"}, "y": {"field": "label"}}
    spec = prepare_spec(create_chart(data={"name": "q"}, encoding=encoding).source, {"q": rows})
    assert spec["datasets"]["q"] == [{"day": "2026-03-01T00:00:00", "label": "2026-03-01"}]
    assert rows[0]["day"] == "2026-03-01"


def test_a_column_with_a_dot_in_its_name_is_drawn():
    figure = create_chart(
        data={"values": [{"net.eur": 5}]},
        encoding={"y": {"field": "net.eur", "type": "quantitative"}},
    )
    assert SERIES_COLORS[0] in list_colors(figure, FigureStyle())[:2]


@pytest.mark.parametrize(
    ("figure", "expected"),
    [
        (Figure("chart", "{mark: bar}"), "not valid JSON"),
        (Figure("chart", "[" * 100_000), "not valid JSON"),
        (Figure("chart", "[]"), "not a Vega-Lite object"),
        (create_chart(encoding={"y": {"field": "sum"}}), "no column “sum”.*region, total"),
        (Figure("chart", "{}"), "^Error: Invalid specification[^\n]*$"),
        (create_chart(width=1_000_000), "limit is 10,000"),
        (Figure("diagram", "flowchart LR\n A -->"), "parse error"),
        (Figure("diagram", "x" * 500_001), "longer than 500,000"),
    ],
    ids=range(8),
)
def test_an_invalid_figure_gives_its_reason(figure, expected):
    with pytest.raises(LeanchatError, match=expected):
        render_figure(figure, {}, FigureStyle())


def test_nothing_is_fetched_or_read_to_draw_a_figure(tmp_path):
    PIL.Image.new("RGB", (9, 9)).save(tmp_path / "own.png")
    with socket.create_server(("127.0.0.1", 0)) as server:
        for url in (f"http://127.0.0.1:{server.getsockname()[1]}/a", str(tmp_path / "own.png")):
            for figure in (
                create_chart(mark="image", encoding={"url": {"value": url}}),
                Figure("diagram", f'flowchart LR\n A@{{ img: "{url}" }}'),
            ):
                with pytest.raises(LeanchatError, match="embeds a picture"):
                    render_figure(figure, {}, FigureStyle())
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_large_figure_is_drawn_at_a_lower_resolution(monkeypatch):
    monkeypatch.setattr(rendering, "MAX_PIXELS", 50_000)
    image = render_figure(create_chart(), {}, FigureStyle())
    width, height = PIL.Image.open(io.BytesIO(image.png)).size
    assert width * height <= 51_000 < image.width * image.height


def test_a_chart_of_a_billion_rows_ends_at_a_limit():
    data = {"sequence": {"start": 0, "stop": 1e9, "as": "total"}}
    with pytest.raises(WorkerError, match=re.escape("The drawing")):
        run_job(
            render_figure,
            *(create_chart(data=data), {}, FigureStyle()),
            subject="The drawing",
            timeout_s=2,
        )
